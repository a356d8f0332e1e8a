"""Reads a submitted Compose project and keeps what is allowed. Needs no engine."""
