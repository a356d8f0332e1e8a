"""Whose fault it is decides what happens next."""


class BadInput(Exception):
    """A file or an argument cannot be used. The message is one line, for the person who gave it."""


class AppFault(Exception):
    """The submitted app does not work: it scores 0, and the message says why."""


class PlatformFault(Exception):
    """Something of ours broke. It is retried and never becomes a score."""


class MissingObservation(Exception):
    """The rules need a probe that the stored evidence lacks, so the run has to be observed again."""


class OverBudget(Exception):
    """The next model call could pass the cap. The run waits until staff raise it."""
