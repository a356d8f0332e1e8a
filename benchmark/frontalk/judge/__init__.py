"""The web agent that tests a site, and the comparison that gives UX."""
