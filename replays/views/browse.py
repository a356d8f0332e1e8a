"""The list of replays."""

from typing import NamedTuple

from django.core.paginator import Paginator
from django.db.models import Case, F, Q, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from replays.formats.steps import WORK_KINDS
from replays.models import JUDGE_EPISODES, Trajectory

PAGE_SIZE = 50
MOST_CHOICES = 300
FILTERS = {"harness": "All harnesses", "model": "All models", "collection": "All collections", "outcome": "Any outcome"}
# Column: its heading and what it sorts by.
COLUMNS = {
    "title": ("Replay", "title"),
    "model": ("Model", "model"),
    "outcome": ("Outcome", "outcome"),
    "steps": ("Steps", "step_count"),
    "time": ("Time", "wall_seconds"),
    "tokens": ("Tokens", "fresh"),
    "cost": ("Cost", "cost_usd"),
}


class Heading(NamedTuple):
    key: str
    label: str
    # What a click sorts by, and the value of aria-sort.
    sort: str
    order: str


@require_safe
@cache_control(private=True, no_cache=True)
def replay_list(request: HttpRequest) -> HttpResponse:
    visible = Trajectory.objects.visible_to(request.user).exclude(folder="")
    chosen = {name: request.GET.get(name, "").replace("\0", "")[:200] for name in ("q", "mine", "sort", *FILTERS)}
    found = visible.filter(**{name: chosen[name] for name in FILTERS if chosen[name]})
    # They are made as people open them, and belong with their verdicts.
    found = found if chosen["collection"] else found.exclude(collection=JUDGE_EPISODES)
    if chosen["mine"] and request.user.is_authenticated:
        found = found.filter(owner=request.user)
    for word in chosen["q"].split()[:10]:
        fields = ("title", "collection", "model", "harness")
        found = found.filter(Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR))

    sort = chosen["sort"]
    found = found.order_by("-pk")
    if column := COLUMNS.get(sort.removeprefix("-")):
        found = found.alias(fresh=Case(When(tokens_partial=False, then=F("input_tokens") + F("output_tokens"))))
        key = F(column[1]).desc(nulls_last=True) if sort[0] == "-" else F(column[1]).asc(nulls_last=True)
        blanks_last = [Case(When(**{column[1]: ""}, then=1), default=0)] if column[1] in FILTERS else []
        found = found.order_by(*blanks_last, key, "-pk")

    outcomes = dict(Trajectory.Outcome.choices)
    filters = []
    for name, label in FILTERS.items():
        values = visible.exclude(**{name: ""}).order_by(name).values_list(name, flat=True).distinct()[:MOST_CHOICES]
        options = [(value, outcomes.get(value, value) if name == "outcome" else value) for value in values]
        filters.append((name, label, chosen[name], options))
    orders = {sort: "ascending"} if sort[:1] != "-" else {sort[1:]: "descending"}
    context = {
        "page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "chosen": chosen,
        "is_filtered": any(value for name, value in chosen.items() if name != "sort"),
        "filters": filters,
        "work_kinds": WORK_KINDS,
        "headings": [
            Heading(key, label, f"-{key}" if sort == key else key, orders.get(key, ""))
            for key, (label, _) in COLUMNS.items()
        ],
    }
    return render(request, "replays/list.html", context)
