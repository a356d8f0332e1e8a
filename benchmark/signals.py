from django.dispatch import Signal

# Sent with `entrant_id`, inside the transaction, when anything that its rows are made from has changed:
# a score, a run's status or trajectory, a submission's visibility or existence, a published figure.
results_changed = Signal()
