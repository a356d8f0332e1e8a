"""A submitted site in a browser, as the judge sees and uses it."""
