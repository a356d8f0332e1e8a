"""The real `serve`: gunicorn, Redis, the worker and Chromium."""

import re
import signal
import socket
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from anchorboard.management.commands.serve import _listen
from benchmark.browser.chromium import find_chromium
from tests.support.samples import HALF_WORKING, run_files, write_tasks, zipped
from tests.support.servers import COMMAND, Site, eventually, is_alive, short_folder


@pytest.fixture
def home():
    with short_folder() as folder:
        yield folder


def walk_through(page, site, downloads):
    page.goto(re.search(r"once\): (\S+)", site.output)[1])
    page.get_by_role("link", name="Submit", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the sample zip").click()
    download.value.save_as(sample := downloads / download.value.suggested_filename)

    page.locator("input[type=file]").set_input_files({"name": "a.zip", "mimeType": "text/plain", "buffer": b"hello"})
    expect(page.get_by_role("alert")).to_contain_text("a.zip is not a zip file")
    page.locator("input[type=file]").set_input_files(sample)
    expect(page.get_by_label("Model")).to_have_value(re.compile("Demo"))
    page.get_by_label("Model").fill("A newcomer's model")
    page.get_by_role("button", name="Score 2 runs").click()

    expect(page.locator("#summary")).to_contain_text("0 of 2 runs scored")
    expect(page.locator("#runs")).to_contain_text("running", timeout=240_000)
    expect(page.locator("#summary")).to_contain_text("2 of 2 runs scored", timeout=400_000)
    scores = [float(score) for score in page.locator("#runs td strong").all_inner_texts()]
    assert len(scores) == 2 and min(scores) > 0.5
    page.get_by_role("button", name="Publish").click()

    page.context.clear_cookies()
    page.get_by_role("link", name="See the leaderboard").click()
    row = page.get_by_role("row").filter(has_text="A newcomer's model")
    assert pytest.approx(sum(scores) / 2, abs=0.001) in [float(n) for n in re.findall(r"\d\.\d{3}", row.inner_text())]
    row.get_by_role("link", name="A newcomer's model").click()
    page.locator("a[href^='/runs/']").first.click()
    page.locator(".mark").last.click()
    expect(page.locator("details.anchor[open]")).to_be_visible()
    assert page.evaluate("Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode())))")

    page.get_by_role("link", name="Watch the replay").click()
    page.locator("#viewer[data-ready]").wait_for()
    for number in (2, 3):
        page.locator("#next").click()
        expect(page.locator("#step")).to_have_attribute("data-number", str(number))


def test_a_newcomer_goes_from_the_sign_in_link_to_a_replay(home, tmp_path):
    with Site(home).serving() as site, sync_playwright() as playwright:
        with playwright.chromium.launch(executable_path=find_chromium()) as browser:
            page, faults = browser.new_page(), []
            expect.set_options(timeout=30_000)
            page.on("pageerror", faults.append)
            page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
            walk_through(page, site, tmp_path)
            assert faults == []

        style = re.search(r'href="(/static/css/base\.\w{12}\.css)"', requests.get(site.url).text)[1]
        headers = requests.get(site.url + style).headers
        assert "immutable" in headers["Cache-Control"] and headers["Content-Encoding"] == "gzip"
        assert "Nothing here" in requests.get(f"{site.url}/nowhere/").text
        assert "already being served" in site.command("serve", "--port=0", check=False).stderr

        def demo_rows():
            rows = requests.get(f"{site.url}/api/boards/demo").json()["rows"]
            return all(row["rank"] for row in rows) and [row["model"] for row in rows if not row["owner"]]

        assert eventually(demo_rows) == ["Demo: faithful", "Demo: sloppy", "Demo: broken"]
        assert len(requests.get(f"{site.url}/api/boards/vista").json()["rows"]) == 21
        processes = site.processes()
    assert processes and not any(map(is_alive, processes))
    assert "Traceback" not in site.final_output


@pytest.fixture
def small_site(home, tmp_path):
    site = Site(home, ANCHORBOARD_DEMO="false")
    site.command("ingest", write_tasks(tmp_path / "tasks"))
    return site


def test_ctrl_c_in_mid_run_leaves_no_process_and_loses_no_work(small_site):
    with small_site.serving() as site:
        site.token_for_admin()
        submission = site.submit(zipped(run_files("1_notes")))
        eventually(lambda: site.processes("--type=renderer"))
        processes = site.processes()
    assert not any(map(is_alive, processes))
    assert not list((site.home / "scratch").iterdir())
    assert site.python("print(*Run.objects.values_list('status', 'attempts').get())") == "queued 0"
    with site.serving():
        assert site.finished(submission)["runs"][0]["metrics"]["score"] == 1


def test_a_taken_port_is_one_line(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = Site(home).command("serve", f"--port={taken.getsockname()[1]}", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Address already in use. Choose another with --port" in done.stderr


@pytest.mark.full
def test_the_submit_command_and_its_exit_codes(small_site, tmp_path):
    (runs := tmp_path / "résultats.zip").write_bytes(zipped(run_files("1_notes", page=HALF_WORKING)))
    with small_site.serving("--jobs=0") as site:
        site.token_for_admin()
        laptop = Site(tmp_path / "laptop", ANCHORBOARD_TOKEN=site.token)

        def submit(*options, zip_file=runs, **environment):
            return laptop.command("submit", zip_file, "--server", site.url, *options, check=False, **environment)

        assert "wrong or revoked" in submit(ANCHORBOARD_TOKEN="wrong").stderr
        refused = submit(zip_file=__file__)
        assert (refused.returncode, "not a zip" in refused.stderr) == (1, True)
        late = submit("--wait", "--timeout=0.1")
        assert (late.returncode, "No worker is running" in late.stderr) == (4, True)
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(submit, "--wait")
            eventually(lambda: site.api("/submissions/2/cancel", "POST").ok)
            assert waiting.result().returncode == 3
        with Site(site.home).started("worker"):
            done = submit("--wait", "--publish", "--effort=High")
        assert (done.returncode, "1_notes  score 0.500" in done.stdout) == (0, True)
        assert requests.get(f"{site.url}/api/submissions/3").json()["name"] == runs.name


def test_a_connection_made_before_the_web_server_is_up_does_not_hold_answers_back():
    with _listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        early, _ = listener.accept()
        with early:
            assert early.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_ctrl_c_ends_a_command_without_a_traceback(home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        arguments = ["submit", __file__, f"--server=http://127.0.0.1:{silent.getsockname()[1]}"]
        environment = Site(home, ANCHORBOARD_TOKEN="any").environment
        # A shell starts a background job with SIGINT ignored, and its children inherit that.
        line = ["env", "--default-signal=INT", *COMMAND, *arguments]
        command = subprocess.Popen(line, env=environment, stderr=subprocess.PIPE, text=True)
        silent.settimeout(60)
        with silent.accept()[0]:
            command.send_signal(signal.SIGINT)
            assert (command.communicate(timeout=60)[1].strip(), command.returncode) == ("Stopped.", 130)


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 10**6


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_gigabyte_streams_to_disk_and_a_cut_upload_leaves_nothing(small_site, tmp_path):
    (large := tmp_path / "large.zip").write_bytes(zipped(run_files("1_notes")))
    with zipfile.ZipFile(large, "a") as archive, archive.open("r1_1_notes_c4/inputs/film.bin", "w") as member:
        for _ in range(1024):
            member.write(bytes(1 << 20))
    with small_site.serving("--jobs=0") as site:
        site.token_for_admin()
        size, scratch = large.stat().st_size, site.home / "scratch"
        head = (
            f"POST /api/submissions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {site.token}\r\n"
            f"Content-Type: multipart/form-data; boundary=edge\r\nContent-Length: {size + 100}\r\n\r\n"
            '--edge\r\nContent-Disposition: form-data; name="archive"; filename="large.zip"\r\n\r\n'
        )
        with socket.create_connection(("127.0.0.1", int(site.url.rpartition(":")[2]))) as cut, large.open("rb") as file:
            cut.sendall(head.encode())
            cut.sendfile(file, count=size // 5)
            assert list(scratch.iterdir())
        eventually(lambda: not list(scratch.iterdir()), 30)
        assert site.api("/submissions").json() == []
        assert site.python("print(Upload.objects.count())") == "0"

        environment = site.environment | {"ANCHORBOARD_TOKEN": site.token}
        subprocess.run([*COMMAND, "submit", large, "--server", site.url], env=environment, check=True)
        assert [file.stat().st_size for file in (site.home / "storage/uploads").iterdir()] == [size]
        peak = max(map(peak_megabytes, site.processes("gunicorn")))
        print(f"The web process peaked at {peak:.0f} MB.")
        assert peak < 200
    large.unlink()


def test_the_site_and_its_commands_load_no_library_that_only_workers_need(home):
    code = """import sys
from django.core.management import load_command_class
import anchorboard.urls
for name in ("ingest", "submit", "validate"): load_command_class("benchmark", name)
print(*{"litellm", "playwright", "docker", "boto3"} & set(sys.modules))"""
    assert Site(home).command("shell", "--verbosity=0", "--no-imports", "--command", code).stdout.strip() == ""
