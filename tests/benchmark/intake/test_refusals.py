import io
import resource
import subprocess
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from benchmark.intake.checks import check_zip
from benchmark.models import Entrant, Upload
from tests.support import servers
from tests.support.hostile import HOSTILE
from tests.support.samples import round_files, write_tasks, zipped

CLEAN = zipped(round_files())


@pytest.mark.parametrize("case", HOSTILE)
def test_the_upload_page_names_the_cause_and_keeps_nothing(client, small_suite, submitter, settings, case):
    make, cause = HOSTILE[case]
    client.force_login(submitter)
    response = client.post("/submit/", {"archive": SimpleUploadedFile("runs.zip", make())})
    assert response.status_code == 400
    assert cause in " ".join(response.context["problems"])
    assert not Upload.objects.exists() and not Entrant.objects.exists()
    assert not (settings.MEDIA_ROOT / "uploads").exists()
    assert not list(settings.SCRATCH_DIR.iterdir())


@pytest.mark.full
def test_every_refusal_fits_in_500_mb(tmp_path):
    for case, (make, _) in HOSTILE.items():
        (tmp_path / f"{case}.zip").write_bytes(make())
    site = servers.Site(tmp_path / "home", OPENBLAS_NUM_THREADS="1")
    site.command("ingest", write_tasks(tmp_path / "tasks"))
    code = f"""from benchmark.intake.checks import check_zip
for case in {list(HOSTILE)}: print(*check_zip(open(f"{tmp_path}/{{case}}.zip", "rb"), "runs.zip").problems)"""
    output = subprocess.check_output(
        [*servers.COMMAND, "shell", "--verbosity=0", "--command", code],
        env=site.environment,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (500 * 10**6, 500 * 10**6)),
    )
    for (_, cause), said in zip(HOSTILE.values(), output.splitlines(), strict=True):
        assert cause in said


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ({"zip_bytes": 1000}, "a zip."),
        ({"unpacked_bytes": 1000}, "unpacks to"),
        ({"files": 11}, "the limit is 11"),
        ({"runs_per_zip": 2}, "the limit is 2"),
    ],
)
def test_limits_can_be_set(small_suite, settings, limit, cause):
    settings.LIMITS = replace(settings.LIMITS, **limit)
    assert cause in check_zip(io.BytesIO(CLEAN), "runs.zip").problems[0]


def test_a_site_without_tasks_says_so(db):
    assert "no VISTA tasks yet" in check_zip(io.BytesIO(CLEAN), "runs.zip").problems[0]


@hypothesis_settings(
    derandomize=True, deadline=None, max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.lists(st.tuples(st.integers(0, len(CLEAN) - 1), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_damaged_zip_is_refused_or_read_but_never_crashes(small_suite, damage):
    data = bytearray(CLEAN)
    for place, byte in damage:
        data[-1 - place] = byte
    findings = check_zip(io.BytesIO(data), "runs.zip")
    assert bool(findings.problems) != bool(findings.runs)
