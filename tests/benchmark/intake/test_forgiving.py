"""Zips as people make them give the same runs and the same files as the clean one."""

import io
import json
import unicodedata
import zipfile
from unittest import mock

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from benchmark.intake.archive import open_archive
from benchmark.intake.checks import check_zip
from benchmark.plugin import EntrantName, files_under
from benchmark.sandbox.workspace import app_kind
from benchmark.vista.readme import read_page_table
from tests.support.samples import README, TASKS, link, round_files, run_files, zipped

CLEAN = round_files() | {"r1_1_notes_c4/workspace/café.css": "body {}"}


def renamed(change):
    return zipped({change(name): text for name, text in CLEAN.items()})


def saved_as(encoding, newline="\n"):
    saved = ("meta.json", "README.md")
    return zipped({n: t.replace("\n", newline).encode(encoding) if n.endswith(saved) else t for n, t in CLEAN.items()})


def zip64():
    with mock.patch.multiple(zipfile, ZIP64_LIMIT=16, ZIP_FILECOUNT_LIMIT=1):
        data = zipped(CLEAN)
    assert b"PK\x06\x06" in data
    return data


def from_a_mac():
    """Decomposed names, in UTF-8 that the zip does not declare."""
    name = unicodedata.normalize("NFD", "café").encode()
    junk = {"__MACOSX/r1_1_notes_c4/._meta.json": "\0", ".DS_Store": "\0", "r1_1_notes_c4/workspace/._index.html": "\0"}
    return zipped({n.replace("café", "#" * len(name)): t for n, t in CLEAN.items()} | junk).replace(
        b"#" * len(name), name
    )


def other_case(name):
    return name.upper().replace("CAFÉ.CSS", "café.css")


VARIANTS = {
    "top folders": lambda: renamed(lambda name: f"Downloads/my runs (1)/{name}"),
    "dot folder": lambda: renamed(lambda name: f"./{name}"),
    "mac": from_a_mac,
    "backslashes": lambda: renamed(lambda name: name.replace("/", "\\")),
    "non-ASCII": lambda: renamed(lambda name: f"提出 Überprüfung/{name}"),
    "letter case": lambda: renamed(other_case),
    "zip64": zip64,
    "stored, with folder entries": lambda: zipped({"r1_1_notes_c4/": "", "empty/": ""} | CLEAN, zipfile.ZIP_STORED),
    "node_modules and .git": lambda: zipped(
        CLEAN
        | {"r1_1_notes_c4/workspace/node_modules/x/dist/index.html": "", "r1_2_timer_c4/workspace/.git/HEAD": ""}
        | {link("r1_1_notes_c4/workspace/node_modules/.bin/node"): "/usr/bin/node"}
    ),
    "no meta.json": lambda: zipped({name: text for name, text in CLEAN.items() if "meta.json" not in name}),
    "BOM": lambda: saved_as("utf-8-sig"),
    "CRLF": lambda: saved_as("utf-8", "\r\n"),
    "UTF-16": lambda: saved_as("utf-16", "\r\n"),
    "links inside": lambda: zipped(
        {name: text for name, text in CLEAN.items() if "café" not in name}
        | {"shared/a.css": "body {}", link("r1_1_notes_c4/workspace/café.css"): "../../shared/a.css"}
    ),
}


def outcome(data, folder):
    """All that scoring starts from."""
    findings = check_zip(io.BytesIO(data), "runs.zip")
    assert findings.problems == findings.warnings == []
    runs = []
    with open_archive(io.BytesIO(data), "runs.zip", settings.LIMITS) as archive:
        for run in findings.runs:
            archive.extract(files_under(archive.tree, run.workspace, run.task), workspace := folder / run.task)
            files = {file.name.lower(): file.read_bytes() for file in workspace.rglob("*")}
            del files["readme.md"]
            found = (files, app_kind(files), read_page_table(workspace), archive.tree.read(run.log_file))
            runs.append((run.task, run.condition, run.round, run.log_format, *found))
    return findings.suite, runs


@pytest.mark.parametrize("variant", VARIANTS)
def test_it_gives_what_the_clean_zip_gives(small_suite, tmp_path, variant):
    suite, runs = outcome(VARIANTS[variant](), tmp_path / "variant")
    assert (suite, runs) == outcome(zipped(CLEAN), tmp_path / "clean")
    assert [run[0] for run in runs] == list(TASKS)
    assert all(run[6] for run in runs)


def test_the_entrant_comes_from_meta_json_and_else_from_the_logs(small_suite):
    def entrant(data):
        return check_zip(io.BytesIO(data), "runs.zip").entrant

    assert entrant(zipped(CLEAN)) == entrant(saved_as("utf-16")) == EntrantName("Test model", "Claude Code", "2.1.0")
    assert entrant(VARIANTS["no meta.json"]()) == EntrantName("test-model", "Claude Code", "2.1.0")


def test_several_rounds_and_what_they_lack(small_suite):
    second = run_files("1_notes", folder="r2_1_notes_c4", page=None) | {"r2_2_timer_c4/workspace/index.html": README}
    findings = check_zip(io.BytesIO(zipped(CLEAN | second)), "runs.zip")
    assert (findings.problems, findings.rounds, len(findings.runs)) == ([], 2, 5)
    no_app, missing, no_log = findings.warnings
    assert "r2_1_notes_c4 has no app and will score 0" in no_app
    assert "Round 2 (c4) lacks 3_poll" in missing
    assert "No agent log was recognised in r2_2_timer_c4" in no_log


def test_validate_runs_the_same_checks(small_suite, tmp_path, capsys):
    (path := tmp_path / "RUNS.ZIP").write_bytes(from_a_mac())
    call_command("validate", str(path))
    assert "3 runs in 1 round of suite vista" in capsys.readouterr().out
    path.write_text("hello")
    with pytest.raises(CommandError, match="not a zip"):
        call_command("validate", str(path), "--json")
    assert "not a zip" in json.loads(capsys.readouterr().out)["problems"][0]
