"""Why a model gave no answer. None of these is ever a score."""

from benchmark.faults import PlatformFault


class ModelFault(PlatformFault):
    """The model gave no usable answer, though it was asked as often as allowed."""


class ModelNotReady(ModelFault):
    """Asking again cannot help: a key, a name or a price has to be set. The message says which."""


class ContextOverflow(ModelFault):
    """The messages are longer than the model can read."""


class RequestRejected(ModelFault):
    """The endpoint does not take this request, and would not if asked again."""


class EmptyReplies(ModelFault):
    """The model answers, but says nothing."""
