"""The FronTalk demo: one short dialogue, two scripted entrants, and a recording of a scripted judge."""
