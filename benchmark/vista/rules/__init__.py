"""VISTA's own rules, as pure functions of a record."""
