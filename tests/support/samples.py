"""Tasks of one page, and zips of runs for them: the least that a real browser can score."""

import io
import json
import zipfile
from functools import cache

TASKS = ("1_notes", "2_timer", "3_poll")
PAGE = """<!doctype html><title>Home</title><body style="margin:0"><h1>Home</h1>
<input data-testid="entry" style="position:absolute;left:100px;top:100px;width:200px;height:40px" {input}>
<button aria-pressed="false" style="position:absolute;left:100px;top:200px;width:120px;height:40px"
  onclick="{click}">Dark mode</button>"""
WORKING = PAGE.format(input="", click="this.ariaPressed = this.ariaPressed != 'true'; this.style.color = 'red'")
HALF_WORKING = PAGE.format(input="", click="")
README = "# App\n\n## Pages\n\n| # | Page | Path |\n|---|---|---|\n| 1 | Home | `/` |\n"


def write_tasks(folder, names=TASKS):
    for name in names:
        controls = [("input", 100, 200, "Entry field"), ("toggle", 200, 120, "Dark mode")]
        annotations = [
            {"id": number, "type": kind, "bbox_png": {"x": 100, "y": y, "w": width, "h": 40}, "reasoning": words}
            for number, (kind, y, width, words) in enumerate(controls, 1)
        ]
        page = {"page_name": "01_Home", "figma_meta": {"figma_w": 800, "figma_h": 600}, "annotations": annotations}
        (folder / name / "interaction").mkdir(parents=True)
        (folder / name / "interaction" / "01_Home_human_interaction_annotation.json").write_text(json.dumps(page))
        pins = {"anchors": {"01_Home": [{"ann_id": 1, "testid": "entry"}]}}
        (folder / name / f"{name}_anchors.json").write_text(json.dumps(pins))
    return folder


@cache
def log(said="Building the page.", command="ls"):
    """As Claude Code writes it."""

    def assistant(number, block):
        message = {"id": f"m{number}", "model": "test-model", "role": "assistant", "content": [block]}
        return {"type": "assistant", "message": message | {"usage": {"input_tokens": 10, "output_tokens": 5}}}

    result = {"type": "tool_result", "tool_use_id": "t1", "content": "anchors.json index.html"}
    events = [
        {"type": "system", "subtype": "init", "cwd": "/app", "model": "test-model", "claude_code_version": "2.1.0"},
        assistant(1, {"type": "text", "text": said}),
        assistant(2, {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": command}}),
        {"type": "user", "message": {"role": "user", "content": [result]}},
        {"type": "result", "subtype": "success", "duration_ms": 1000, "usage": {"input_tokens": 20}},
    ]
    return "".join(json.dumps(event | {"session_id": "s"}) + "\n" for event in events)


def run_files(task, *, folder=None, page=WORKING, model="Test model", events=None):
    """`page=None` makes a run without an app, which is scored without a browser."""
    meta = {"task": task, "variant": "c4", "cli": "claude", "cli_version": "2.1.0 (Claude Code)", "model": model}
    files = {
        "meta.json": json.dumps(meta, indent=1),
        "logs/events.jsonl": events or log(),
        "workspace/README.md": README,
    }
    if page:
        files["workspace/index.html"] = page
    return {f"{folder or f'r1_{task}_c4'}/{name}": text for name, text in files.items()}


def compose_run_files(task, more=""):
    """The same page, served by BusyBox. `more` is one more line of its service."""
    service = f"""services:
  web:
    image: busybox
    command: httpd -f -p 80 -h /site
    volumes: [".:/site:ro"]
    ports: ["38000:80"]
    {more}
"""
    return run_files(task) | {f"r1_{task}_c4/workspace/docker-compose.yml": service}


def round_files(**options):
    return {name: text for task in TASKS for name, text in run_files(task, **options).items()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def link(name):
    """A key for `zipped` whose content is the link's target."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o120777 << 16
    return entry
