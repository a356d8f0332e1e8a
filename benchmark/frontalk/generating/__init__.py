"""Makes FronTalk submissions: a model builds sites in conversation with simulated users."""
