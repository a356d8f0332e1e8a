from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from replays.bodies import Replay
from replays.formats.steps import Step
from replays.models import Trajectory


def open_replay(request: HttpRequest, pk: int) -> Replay:
    """Every route goes through here. To others, a private trajectory does not exist."""
    return Replay(get_object_or_404(Trajectory.objects.visible_to(request.user).exclude(folder=""), pk=pk))


def step_or_404(replay: Replay, number: int, *, abridged: bool = False) -> Step:
    if not 1 <= number <= len(replay.rows):
        raise Http404("There is no such step.")
    return replay.step(number, abridged=abridged)
