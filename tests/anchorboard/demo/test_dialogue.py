import pytest

from anchorboard.demo.dialogue.loading import load_dialogue_demo
from anchorboard.demo.dialogue.recording import RECORDING, Recording
from benchmark.frontalk.report import RULES_VERSION, Verdict
from benchmark.models import Run, Suite
from tests.support.record_demo_dialogue import Episodes, judge_entrant

RERECORD = "Run `python -m tests.support.record_demo_dialogue`."


def test_the_demo_shows_one_forgotten_feature_and_says_how_it_was_judged(db, client):
    load_dialogue_demo()
    load_dialogue_demo()
    board = f"/boards/{Suite.objects.get().slug}/"
    rows = client.get(f"{board}export.json").json()["rows"]
    assert [(row["model"], row["rank"], row["textual_pr"], row["textual_lost"]) for row in rows] == [
        ("Demo: attentive", 1, 100, 0),
        ("Demo: forgetful", 2, pytest.approx(500 / 6), 20),
    ]
    assert "scripted judge" in client.get(board).text

    run = Run.objects.get(submission__entrant__model="Demo: forgetful")
    response = client.get(f"/runs/{run.pk}/?turn=2")
    assert all(words in response.text for words in ("recorded with a scripted judge", "Turn 2 broke it", "<del"))
    for cell in response.context["turns"][0]["lines"][0].cells:
        replay = client.get(cell.url)["Location"]
        step = client.get(f"{replay}3/").context["step"]
        assert (step.tool, step.mark.label) == ("type", "Search the seeds")
        assert client.get(replay + step.mark.image)["Content-Type"] == "image/jpeg"


def test_the_recording_is_of_todays_judge_and_holds_no_stray_file():
    recording = Recording.read()
    assert recording.rules_version == RULES_VERSION, RERECORD
    listed = [*(run.evidence for run in recording.runs.values()), *(each.files for each in recording.episodes.values())]
    used = {name for files in listed for name in files.values()}
    assert {path.name for path in RECORDING.iterdir()} == {"index.json", *used}


@pytest.mark.full
def test_judging_the_demo_afresh_gives_the_recorded_verdicts():
    def gist(verdict: Verdict):
        return verdict.passed, verdict.reason, verdict.steps

    report, _screenshots, breakages = judge_entrant("forgetful", Episodes({}))
    recorded = Recording.read().runs["forgetful"]
    fresh, old = ([(gist(r.own), gist(r.final)) for r in each.results] for each in (report, recorded.report))
    assert fresh == old, RERECORD
    assert [found.broken_by for _, found in breakages] == [found.broken_by for _, found in recorded.breakages] == [2]
