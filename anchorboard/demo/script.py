"""How an entrant comes to its app: the steps of its trajectory, and the files that they leave."""

import re
from dataclasses import dataclass

from anchorboard.demo.entrants import Fault
from anchorboard.demo.sources import OBSERVATORY, TRAIL_GUIDE, Edit, read_app, read_description
from anchorboard.demo.steps import Change, Plan, Read, Say, Shell, Status, Step, Think, Write

NOTICE = "This is a **scripted demo**: no model wrote it, and its times and token counts are made up."


@dataclass(frozen=True)
class Story:
    thought: str
    # The first is done by the first `groundwork` files, the second by the others, the third by the check.
    todos: tuple[str, str, str]
    groundwork: int
    halfway: str
    # Two edits that end in the faithful source: a first draft lacks them.
    polish: Edit
    fix: Edit
    closing: str


STORIES = {
    TRAIL_GUIDE: Story(
        thought="The pages share a header and store nothing, so plain HTML with one style sheet and one script is "
        "enough. The landscapes are flat shapes, which inline SVG can draw. Fixed sizes will hold the controls in "
        "place whatever font the browser picks.",
        todos=("Set the styles and build the home page", "Add the other pages and the script", "Check the test ids"),
        groundwork=2,
        halfway="The home page sets the look. The other pages reuse its header, buttons and chips.",
        polish=Edit(
            "styles.css",
            "grid-template-columns: repeat(3, 1fr); gap: 24px;",
            "grid-template-columns: repeat(3, 384px); justify-content: center; gap: 32px 24px;",
            "The cards would stretch to the window's edges. The design keeps them in a 1200 px column.",
        ),
        fix=Edit(
            "trails.html",
            ">Legend</button>",
            ' data-testid="legend">Legend</button>',
            "The legend button is there, but I left its test id off.",
        ),
        closing="## Switchback is built\n\nIt is a static site with no build step: serve the folder and open `/`.",
    ),
    OBSERVATORY: Story(
        thought="Two of the three pages need a session, so a small router should guard them and send everyone else "
        "to /signin. A token in localStorage survives a reload. Seeded stars keep the chart the same on every visit.",
        todos=("Lay out the shell, styles and drawings", "Write the views and the router", "Check the test ids"),
        groundwork=3,
        halfway="The drawings are done. Next come the three views, and a router that guards two of them.",
        polish=Edit(
            "dist/app.js",
            "});\n\nrender();",
            '});\n\naddEventListener("popstate", render);\nrender();',
            "The Back button would change the address but not the page. The router has to listen for `popstate`.",
        ),
        fix=Edit(
            "dist/views.js",
            'data-testid="dome"',
            'data-testid="shutter"',
            "I called the dome switch `dome`, and the brief calls it `shutter`.",
        ),
        closing="## Zenith is built\n\nServe `dist/`, falling back to `index.html`, and sign in as `admin@test.com`.",
    ),
}


def perform(task: str, faults: tuple[Fault, ...]) -> tuple[list[Step], dict[str, str]]:
    story, description = STORIES[task], read_description(task)
    edits = [edit for fault in faults for edit in fault.edits]
    files = read_app(task)
    for edit in (story.polish.reversed(), story.fix.reversed(), *(edit for edit in edits if not edit.remark)):
        files = edit.apply(files)
    files = {path: text for path, text in files.items() if path not in {fault.missing for fault in faults}}
    writes = [Write(path, text) for path, text in files.items()]
    steps: list[Step] = [
        Say(f"{NOTICE}\n\nI'll read the brief, then plan the work."),
        Read("inputs/description.md", description),
        Think(story.thought),
        _plan(story, done=0),
        *writes[: story.groundwork],
        Say(story.halfway),
        *writes[story.groundwork :],
    ]

    def change(edit: Edit) -> None:
        before = files[edit.path]
        files.update(edit.apply(files))
        steps.extend((Say(edit.remark), Change(edit, before, files[edit.path])))

    test_ids = re.findall(r"<([a-z-]+)>", description)
    change(story.polish)
    steps += [_plan(story, done=2), _check(test_ids, files)]
    change(story.fix)
    steps.append(_check(test_ids, files))
    if _absent(test_ids, files):
        steps.append(Say("The check still fails, but nobody can see a test id. I'll move on."))
    for edit in edits:
        if edit.remark:
            change(edit)
    steps += [_plan(story, done=3), Say(_closing(story, test_ids, files, faults))]
    return steps, files


def _plan(story: Story, done: int) -> Plan:
    statuses: list[Status] = ["completed" if n < done else "in_progress" if n == done else "pending" for n in range(3)]
    return Plan(tuple(zip(story.todos, statuses, strict=True)))


def _absent(test_ids: list[str], files: dict[str, str]) -> list[str]:
    return [name for name in test_ids if not any(f'data-testid="{name}"' in text for text in files.values())]


def _check(test_ids: list[str], files: dict[str, str]) -> Shell:
    """A real command, with what it prints for these files."""
    command = (
        f"missing=0\nfor id in {' '.join(test_ids)}; do\n"
        '  if grep -rq "data-testid=\\"$id\\"" .; then printf \'\\033[32m✓\\033[0m %s\\n\' "$id"\n'
        "  else printf '\\033[31m✗ %s is missing\\033[0m\\n' \"$id\"; missing=1; fi\n"
        "done\n[ $missing = 0 ]"
    )
    absent = _absent(test_ids, files)
    lines = (f"\x1b[31m✗ {n} is missing\x1b[0m\n" if n in absent else f"\x1b[32m✓\x1b[0m {n}\n" for n in test_ids)
    return Shell("Check the brief's test ids", command, "".join(lines), 1 if absent else 0)


def _closing(story: Story, test_ids: list[str], files: dict[str, str], faults: tuple[Fault, ...]) -> str:
    pages = files["README.md"].partition("## Pages")[2].strip()
    found = len(test_ids) - len(_absent(test_ids, files))
    parts = [story.closing, pages, f"The source has **{found} of the {len(test_ids)}** test ids in the brief."]
    if faults:
        parts += ["### Faults planted for this demo", "\n".join(f"- {fault.description}" for fault in faults)]
    return "\n\n".join(parts)
