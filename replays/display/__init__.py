"""Turns a log's text into HTML. Every function here escapes all of it: log text is never markup."""
