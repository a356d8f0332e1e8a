"""The strict rules, as pure functions of the same record."""
