"""The strip of bars that shows a whole run by kind of work."""

from collections import Counter, defaultdict
from collections.abc import Collection

from replays.store.layout import Row

MOST_BARS = 400
HEIGHT = 20
# Height tells these apart as well as colour does.
HEIGHTS = {"failure": HEIGHT, "": 5}
WORK_HEIGHT = 14


def timeline(rows: list[Row], chosen: Collection[int] | None) -> tuple[int, list[tuple[str, str]]]:
    """Its width, and an SVG path for each class of bar. Bars with none of the `chosen` steps are faded."""
    bars = min(len(rows), MOST_BARS)
    width = 0.8 if bars < 250 else 1
    paths: dict[str, list[str]] = defaultdict(list)
    for bar in range(bars):
        held = rows[bar * len(rows) // bars : (bar + 1) * len(rows) // bars]
        shown = held if chosen is None else [row for row in held if row.number in chosen]
        counts = Counter([row.work for row in shown or held if row.work])
        # A failure stands behind the bar's main work, so its top shows even when it is one step of many.
        kinds = ["failure"] if counts.pop("failure", 0) else []
        kinds += [counts.most_common(1)[0][0]] if counts else [] if kinds else [""]
        for kind in kinds:
            height = HEIGHTS.get(kind, WORK_HEIGHT)
            paths[f"work-{kind or 'talk'}{'' if shown else ' faded'}"].append(
                f"M{bar} {HEIGHT}h{width}v-{height}h-{width}z"
            )
    return bars, [(name, "".join(paths[name])) for name in sorted(paths, key=lambda name: "failure" not in name)]
