"""An output folder as runs: one for each dialogue, in the condition that the folder shows."""

import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import msgspec

from benchmark.faults import BadInput
from benchmark.filetree import FileTree
from benchmark.frontalk.generating.records import DialogueSummary, Settings
from benchmark.frontalk.jsonl import Allowance
from benchmark.frontalk.messages import excerpts, user_messages
from benchmark.frontalk.modes import SINGLE_TURN
from benchmark.frontalk.output_folders import OutputFolder, output_folders, own_files, sites_among
from benchmark.frontalk.placeholders import stand_in
from benchmark.frontalk.self_reported import reported_ids, results_allowance, self_reported
from benchmark.llm.budget import Usage
from benchmark.plugin import EntrantName, FoundRun, RunLayout, Scored

EXAMPLE = """\
my-run/
  messages.jsonl       the conversations
  t.0/<id>/index.html  each dialogue's site after the first turn
  …
  t.9/<id>/index.html
  t.9/evaluation_results.gpt-4o.jsonl    if you judged it yourself"""
LARGEST_SUMMARY_BYTES = 16 << 20
# Read only until some dialogue has a second turn.
MOST_MESSAGE_MEGABYTES = 128
_PUBLISHED_ID = re.compile(r"[0-9a-f]{32}\.html")


class _Summary(Settings, frozen=True):
    """What a row needs of the `run.json` that `anchorboard run frontalk` writes."""

    harness: str = ""
    harness_version: str = ""
    dialogues: dict[str, DialogueSummary] = {}

    def describe(self, run: FoundRun) -> FoundRun:
        # The simulated user is the benchmark's expense, not the entrant's.
        by_role = self.dialogues.get(run.task, DialogueSummary()).usage
        used = sum((usage for role, usage in by_role.items() if role != "user"), Usage())
        return replace(
            run,
            entrant=EntrantName(self.model, self.harness, self.harness_version, self.effort),
            labels=tuple(label[:100] for label in self.labels),
            tokens=used.input_tokens - used.cache_read_tokens + used.output_tokens if used.calls else None,
            cost_usd=used.cost_usd if used.calls else None,
        )


def find_runs(tree: FileTree, task_names: Collection[str], most: int | None = None) -> list[FoundRun]:
    known = {name.lower(): name for name in task_names}
    runs: list[FoundRun] = []
    rounds: Counter[str] = Counter()
    results, messages = results_allowance(), Allowance("messages of first turns", MOST_MESSAGE_MEGABYTES)

    def tasks_among(names: Collection[str]) -> list[str]:
        return [known.get(name, name) for name in sorted(names) if name in known or _PUBLISHED_ID.fullmatch(name)]

    for folder in output_folders(tree).values():
        # Sites that are all of other names make it somebody else's folder, whose files are not ours to read.
        if folder.sites and not tasks_among(folder.sites):
            continue
        if not (tasks := tasks_among({*folder.sites, *reported_ids(tree, folder, results)})):
            continue
        summary = _read_summary(tree, folder)
        condition = summary.setting if summary else _condition(tree, folder, messages)
        entrant = EntrantName(harness="AceCoder" if not summary and _is_acecoders(tree, folder) else "")
        rounds[condition] += 1
        for task in tasks:
            has_app = bool(sites_among(own_files(tree, folder.path, task)))
            run = FoundRun(
                folder.path, task, condition, rounds[condition], folder.path, entrant=entrant, has_app=has_app
            )
            runs.append(summary.describe(run) if summary else run)
            if most is not None and len(runs) > most:
                return runs
    return runs


def _is_acecoders(tree: FileTree, folder: OutputFolder) -> bool:
    sites = (site for turns in folder.sites.values() for site in turns.values())
    return "ours_tmpdir" in folder.entries or any("reflect.json" in tree.under(site) for site in sites)


def _read_summary(tree: FileTree, folder: OutputFolder) -> _Summary | None:
    if not (path := folder.entries.get("run.json")) or tree.under(path):
        return None
    try:
        fields = json.loads(tree.read(path, LARGEST_SUMMARY_BYTES))
        # Another tool may have a file of this name.
        if not isinstance(fields, dict) or fields.get("benchmark") != "frontalk":
            return None
        return msgspec.json.decode(json.dumps(fields).replace("\\u0000", ""), type=_Summary)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} cannot be read: {error}.") from error


def _condition(tree: FileTree, folder: OutputFolder, allowance: Allowance) -> str:
    if "draw" in folder.entries:
        return "visual"
    speakers: set[str] = set()
    for name, said in user_messages(tree, folder, allowance):
        if isinstance(said.content, list):
            return "visual"
        if name in speakers:
            return "textual"
        speakers.add(name)
    turns = {*folder.site_turns, *(file.turn for file in folder.results)}
    is_one_site = len(turns) == 1 and turns != {0}
    if not speakers:
        # Nothing else tells a visual run's results from a textual one's.
        for name in [*reversed(folder.path.lower().split("/")), tree.name.lower()]:
            if found := re.search(r"visual|textual", name):
                return found[0]
    return SINGLE_TURN if is_one_site else "textual"


def _read_result(definition: bytes, condition: str, data: bytes) -> Scored:
    raise BadInput("FronTalk's result files hold every dialogue. Upload them in their output folder.")


LAYOUT = RunLayout(
    find_runs,
    _read_result,
    expected_run="a FronTalk output folder, with each dialogue's sites in t.0/<id>/ to t.9/<id>/",
    expected_app="an index.html in each t.N/<id>/",
    example=EXAMPLE,
    answer_key="",
    own_files=own_files,
    excerpts=excerpts,
    self_reported=self_reported,
    expects_logs=False,
    sites=sites_among,
    stand_in=stand_in,
)
