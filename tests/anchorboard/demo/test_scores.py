import pytest

from anchorboard.demo.build import TASKS_DIR, write_run_folders
from anchorboard.demo.sources import FILES, OBSERVATORY, TRAIL_GUIDE
from benchmark.browser.options import BrowserOptions
from benchmark.sandbox.options import DockerOptions
from benchmark.vista.eval_result import to_eval_result
from benchmark.vista.score_folder import FolderScorer

# The anchors, by page number and id, that each entrant's planted faults must cost under the strict rules.
FAULTY = {
    ("faithful", TRAIL_GUIDE): {},
    ("faithful", OBSERVATORY): {},
    ("sample", TRAIL_GUIDE): {1: [6], 2: [6]},
    ("sample", OBSERVATORY): {2: [3]},
    ("sloppy", TRAIL_GUIDE): {1: [5, 6], 2: [2, 6], 3: [4, 5, 6]},
    ("sloppy", OBSERVATORY): {1: [3], 2: [3, 5, 6], 3: [2, 4, 5]},
    ("broken", TRAIL_GUIDE): {1: [2, 3, 5, 6, 7], 2: [3, 4, 5, 6, 7], 3: [1, 2, 3, 4, 5, 6, 7]},
    ("broken", OBSERVATORY): {1: [1, 2, 3, 4, 5, 6], 2: [1, 2, 3, 4, 5, 6, 7], 3: [1, 2, 3, 4, 5, 6, 7]},
}


@pytest.mark.full
@pytest.mark.parametrize(("entrant", "task"), FAULTY)
def test_the_strict_score_finds_the_planted_faults_and_no_others(entrant, task, tmp_path):
    run = dict(zip(FILES, write_run_folders(entrant, tmp_path), strict=True))[task]
    scorer = FolderScorer(TASKS_DIR, BrowserOptions(internet=False), DockerOptions(), lambda *_: None)
    report = scorer.score_app(task, "c4", run / "workspace", tmp_path / "out")
    faulty = {}
    for row in to_eval_result(report, None)["results"]:
        if row["tier"] == "critical" and row["strict"]["localization"] * row["strict"]["behavior"] < 1:
            faulty.setdefault(int(row["page"][:2]), []).append(row["id"])
    assert faulty == FAULTY[entrant, task]
