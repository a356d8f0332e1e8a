"""Apps as agents really write them, in the real browser."""

import time

import psutil
import pytest

from benchmark.browser import tab
from benchmark.faults import PlatformFault
from benchmark.vista.record import RECORD_FILE, Record
from benchmark.vista.scoring import score
from tests.support.scoring import SLOTS, back_end, behaviors, by_testid, page, readme, score_app, task_of, write_files

OTHER = SLOTS + "<p>Quite another page, with wording entirely of its own</p>"
TOGGLE = "<button data-testid={} onclick=\"this.classList.toggle('on')\">Switch</button>"


def score_site(folder, home, controls, **files):
    task = task_of(page("1_Home", **controls), page("2_Other"))
    write_files(folder, {"index.html": SLOTS + home, "other.html": OTHER, "README.md": readme("/", "/other"), **files})
    return score_app(task, folder)


def test_each_way_of_leaving_a_page(tmp_path):
    report = score_site(
        tmp_path,
        """<a data-testid=load href=/other>Load</a>
        <a data-testid=tab href=/other target=_blank>New tab</a>
        <button data-testid=late onclick="setTimeout(() => location = '/other', 2000)">Late</button>
        <button data-testid=confirm onclick="if (confirm('Go?')) location = '/other'">Ask</button>
        <a data-testid=wrong href=/third.html>Wrong</a>
        <a data-testid=hash href=#>Nowhere</a>
        <a data-testid=out href=https://elsewhere.invalid/>Out</a>
        <a data-testid=mail href=mailto:team@elsewhere.invalid>Mail</a>
        <a data-testid=download href=/data.csv download>Save</a>
        <a data-testid=attachment href=/data.bin>Fetch</a>
        <button data-testid=alert onclick="alert('Hello')">Alert</button>""",
        dict.fromkeys(["load", "tab", "late", "confirm", "wrong", "hash"], "2_Other")
        | {"out": "external", "mail": "external", "download": "button", "attachment": "button", "alert": "popout"},
        **{"third.html": "<h1>A third place altogether</h1>", "data.csv": "a,b", "data.bin": "\0"},
    )
    assert behaviors(report) == {
        "load": (1, 1), "tab": (0, 1), "late": (0, 1), "confirm": (0, 1), "wrong": (1, 0), "hash": (0, 0),
        "out": (1, 1), "mail": (0, 1), "download": (0.5, 1), "attachment": (0.5, 1), "alert": (0, 1),
    }  # fmt: skip
    results = by_testid(report)
    assert results["wrong"].strict.behavior_note == "It leads to /third.html; the design says Other."
    assert results["load"].strict.evidence.led_to == "/other"
    assert results["load"].strict.evidence.screenshot
    assert not results["hash"].strict.evidence.screenshot


def test_fields_take_a_value_fit_for_their_type(tmp_path):
    typed = ["text", "email", "number", "date", "time", "month", "week", "datetime-local", "range", "tel"]
    report = score_site(
        tmp_path,
        "".join(f"<input data-testid={kind} type={kind}>" for kind in typed)
        + """<select data-testid=select><option>One<option selected>Two</select>
        <textarea data-testid=area>Already here</textarea><div data-testid=rich contenteditable>Note</div>
        <input data-testid=readonly readonly><input data-testid=disabled disabled>
        <input data-testid=stubborn oninput="this.value = ''"><label data-testid=wrapped>Name <input></label>""",
        dict.fromkeys([*typed, "select", "area", "rich", "readonly", "disabled", "stubborn", "wrapped"], "field"),
    )
    assert behaviors(report) == {
        **dict.fromkeys(["text", "email", "tel", "area", "rich", "wrapped"], (1, 1)),
        **dict.fromkeys(["number", "date", "time", "month", "week", "datetime-local", "range", "select"], (0.5, 1)),
        "readonly": (1, 0), "disabled": (1, 0), "stubborn": (1, 0),
    }  # fmt: skip


def test_only_what_a_visitor_sees_counts_as_an_effect(tmp_path):
    report = score_site(
        tmp_path,
        TOGGLE.format("lit")
        + """<button data-testid=unseen onclick="this.classList.toggle('nothing')">Class only</button>
        <button data-testid=hovers class=hovers onclick="this.dataset.clicked = 1">Hover colour</button>
        <label data-testid=styled><input type=checkbox hidden><span>Dark</span></label>
        <button data-testid=pressed onpointerdown="menu.hidden = false">On press</button>
        <button data-testid=fake onclick="document.body.append(Object.assign(document.createElement('div'),
          {role: 'dialog'}))">Empty dialog</button>
        <button data-testid=relabel onclick="this.textContent = 'Done'">Relabel</button>
        <form><button data-testid=invalid>Send</button><input required style="position:fixed;right:0;top:0"></form>
        <button data-testid=upload onclick="file.click()">Upload</button>
        <button data-testid=noupload onclick="menu.hidden = false">Upload</button>
        <input id=file type=file hidden><p id=menu hidden>First choice</p>
        <style>.hovers:hover{background:red;transition:1s}:checked + span{background:gold}</style>""",
        dict.fromkeys(["lit", "unseen", "hovers", "styled"], "toggle")
        | dict.fromkeys(["pressed", "fake", "relabel", "invalid"], "popout")
        | dict.fromkeys(["upload", "noupload"], "upload"),
    )
    assert behaviors(report) == {
        "lit": (1, 1), "unseen": (1, 0), "hovers": (0, 0), "styled": (0, 1), "pressed": (0, 1), "fake": (1, 0),
        "relabel": (0, 0), "invalid": (0, 1), "upload": (0.5, 1), "noupload": (0.5, 0),
    }  # fmt: skip


@pytest.mark.full
def test_a_page_that_never_rests_does_not_make_a_dead_button_look_alive(tmp_path):
    html = (
        SLOTS
        + "<button data-testid=dead>Dead</button>"
        + TOGGLE.format("live")
        + """<p id=clock></p><p id=feed></p><p id=frames></p><i id=spin>*</i>
        <style>#spin{display:inline-block;animation:spin 1s infinite}@keyframes spin{to{rotate:1turn}}</style>
        <script>
        setInterval(() => clock.textContent = Date.now(), 100);
        (function poll() { fetch("/news").then((r) => r.text())
          .then((t) => { feed.append(t); setTimeout(poll, 600) }) })();
        (function draw(time) { window.frames_ = document.getElementById("frames"); frames_.textContent = time;
          requestAnimationFrame(draw) })();
        new WebSocket(`ws://${location.host}/socket`); new EventSource("/events"); fetch("/long-poll");
        </script>"""
    )

    def answer(request):
        if request.path == "/long-poll":
            time.sleep(20)
        return html if request.path == "/" else "more news "

    with back_end(answer) as url:
        task = task_of(page("1_Home", dead="popout", live="toggle"))
        report = score_app(task, write_files(tmp_path, {"README.md": readme("/")}), url)
    assert behaviors(report) == {"dead": (0, 0), "live": (1, 1)}
    assert by_testid(report)["dead"].strict.behavior_note == "A click has no effect."


def test_it_waits_for_slow_hydration_and_lazy_routes(tmp_path):
    pages = {
        "/": SLOTS + "<button data-testid=late>Rendered on the server, and wired up much later</button>"
        "<script>setTimeout(() => import('/wire.js'), 2500)</script>",
        "/wire.js": "document.querySelector('button').addEventListener('click', () => import('/route.js'))",
        "/route.js": f"history.pushState(null, '', '/other'); document.body.innerHTML = `{OTHER}`",
        "/other": OTHER,
    }

    def answer(request):
        if request.path.endswith(".js"):
            time.sleep(0.4)
            return 200, pages[request.path], {"Content-Type": "text/javascript"}
        return pages.get(request.path) or (404, "", {})

    with back_end(answer) as url:
        task = task_of(page("1_Home", late="2_Other"), page("2_Other"))
        report = score_app(task, write_files(tmp_path, {"README.md": readme("/", "/other")}), url)
    assert behaviors(report) == {"late": (1, 1)}


def test_sticky_headers_inner_scroll_areas_and_content_that_fades_in(tmp_path):
    report = score_site(
        tmp_path,
        f"""<header style="position:sticky;top:0;height:300px;margin-left:300px;z-index:1;background:#eee"></header>
        <div style="position:absolute;top:0;height:100px;overflow:auto">
        {TOGGLE.format("first")}{TOGGLE.format("second")}
        {TOGGLE.format("inner")}</div>
        <div style="margin:-120px 0 0 0">{TOGGLE.format("under")}</div><div style="height:2000px"></div>
        <div id=fades style="opacity:0;transition:1s">{TOGGLE.format("faded")}</div>
        <script>new IntersectionObserver(([e]) => fades.style.opacity = +e.isIntersecting).observe(fades);
        onscroll = () => document.querySelector("header").style.marginLeft = scrollY ? 0 : "300px"</script>""",
        dict.fromkeys(["first", "second", "inner", "under", "faded"], "toggle"),
    )
    results = behaviors(report)
    assert (results["inner"], results["under"][1], results["faded"][0]) == ((1, 1), 1, 1)
    assert "invisible" not in by_testid(report)["faded"].strict.note


def test_half_an_emoji_and_page_errors_are_recorded_and_the_record_rescores(tmp_path):
    html = """<button data-testid=half onclick="this.textContent = 'On \\ud83d'; alert('\\ud83d')"></button>
        <img src=/absent.png><script>document.querySelector("button").textContent = "Half \\ud83d";
        document.title = "\\ud83d"; console.error("Cut \\ud83d"); nowhere()</script>"""
    task = task_of(page("1_Home", half="toggle"))
    site = write_files(tmp_path / "site", {"index.html": SLOTS + html, "README.md": readme("/")})
    report = score_app(task, site, evidence=tmp_path)
    assert by_testid(report)["half"].vista.found.text == "Half \ufffd"
    assert by_testid(report)["half"].strict.behavior == 1
    assert [error[:22] for error in report.pages[0].console_errors][1] == "Uncaught ReferenceErro"
    assert report.pages[0].failed_requests[0].endswith("/absent.png: HTTP 404")
    assert score(task, Record.decode((tmp_path / RECORD_FILE).read_bytes())) == report


def test_a_page_cannot_lie_about_where_its_controls_are(tmp_path):
    report = score_site(
        tmp_path,
        f"""<div style="margin:800px 0 0 900px">{TOGGLE.format("liar")}</div>
        <script>Element.prototype.getBoundingClientRect = () => new DOMRect(0, 0, 200, 40)</script>""",
        {"liar": "toggle"},
    )
    assert by_testid(report)["liar"].strict.localization == 0


@pytest.mark.full
def test_a_page_that_hangs_or_crashes_costs_only_its_own_anchors(tmp_path, monkeypatch):
    monkeypatch.setattr(tab, "HANG_SECONDS", 8)
    files = {
        "index.html": SLOTS + "<button data-testid=spins onclick='for(;;);'>Spin</button>" + TOGGLE.format("fine"),
        "hangs.html": SLOTS + TOGGLE.format("hung") + "<script>for(;;);</script>",
        "crashes.html": SLOTS
        + TOGGLE.format("crashed")
        + "<script>for(const all=[];;)all.push(Array(1e7).fill(1.5))</script>",
        "README.md": readme("/", "/hangs", "/crashes"),
    }
    task = task_of(
        page("1_Home", spins="toggle", fine="toggle"),
        page("2_Hangs", hung="toggle"),
        page("3_Crashes", crashed="toggle"),
    )
    report = score_app(task, write_files(tmp_path, files))
    assert behaviors(report) == {"spins": (0, 0), "fine": (1, 1), "hung": (0, 0), "crashed": (0, 0)}
    assert "stopped responding" in by_testid(report)["spins"].vista.note
    assert "stopped responding" in report.pages[1].problem
    assert "crashed its tab" in report.pages[2].problem


def test_an_app_that_never_renders_scores_nothing_and_says_why(tmp_path):
    files = {"index.html": "<div id=root></div><script>throw new Error('No config')</script>", "README.md": readme("/")}
    report = score_app(task_of(page("1_Home", any="toggle")), write_files(tmp_path, files))
    assert report.failure == "The app never loaded. / stays blank. The browser reported: Uncaught Error: No config"
    assert set(report.metrics().values()) == {0}


def test_effects_that_come_late_by_scrolling_or_after_a_reload(tmp_path):
    report = score_site(
        tmp_path,
        """<button data-testid=late onclick="setTimeout(() => menu.hidden = false, 1500)">Later</button>
        <button data-testid=next onclick="strip.scrollBy({left: 300, behavior: 'smooth'})">Next</button>
        <button data-testid=reloads onclick="localStorage.on = 1; location.reload()">Follow</button>
        <button data-testid=idle onclick="location.reload()">Only reload</button>
        <button data-testid=posts onclick="fetch('/play', {method: 'POST'})">Play</button>
        <form><select data-testid=sorts name=by onchange="form.submit()"><option>New<option>Old</select></form>
        <div id=strip style="width:300px;overflow:hidden"><p style="width:900px">Slides</div><p id=menu hidden>Choice
        <script>if (localStorage.on) document.body.append("Following now");
        if (location.search) document.querySelector("select").value = "Old"</script>""",
        {
            "late": "popout",
            "next": "button",
            "reloads": "toggle",
            "idle": "toggle",
            "posts": "button",
            "sorts": "field",
        },
    )
    strict = {testid: both[1] for testid, both in behaviors(report).items()}
    assert strict == {"late": 1, "next": 1, "reloads": 1, "idle": 0, "posts": 0, "sorts": 1}


def test_pages_that_loop_or_load_slowly_are_scored_like_any_other(tmp_path):
    scripts = {
        "refetches": "(function again() { fetch('/README.md').then((r) => r.text()).then(again) })()",
        "busy": "const {port1, port2} = new MessageChannel(); (port1.onmessage = () => port2.postMessage(0))()",
        "skeleton": """const kept = document.body.innerHTML; addEventListener("click", () => {});
            document.body.innerHTML = "<h1>A heading that is there from the start</h1><p class=Skeleton>…</p>";
            setTimeout(() => document.body.innerHTML = kept, 2500)""",
    }
    files = {f"{name}.html": f"{SLOTS}{TOGGLE.format(name)}<script>{code}</script>" for name, code in scripts.items()}
    quirks = SLOTS.removeprefix("<!doctype html>") + "<style>html,body{overflow-x:hidden}</style>"
    files |= {
        "index.html": quirks + TOGGLE.format("index"),
        "README.md": readme(*(f"/{name}" for name in scripts), "/"),
    }
    names = [*scripts, "index"]
    task = task_of(*(page(f"{number}_{name}", **{name: "toggle"}) for number, name in enumerate(names, 1)))
    assert behaviors(score_app(task, write_files(tmp_path, files))) == dict.fromkeys(names, (1, 1))


@pytest.mark.full
def test_one_slow_answer_does_not_end_the_waiting(tmp_path):
    delays = iter([7])

    def answer(request):
        if request.path == "/items":
            time.sleep(next(delays, 0.3))
            return TOGGLE.format("item")
        return (
            SLOTS
            + "<p>Items<script>fetch('/items').then(async (r) => document.body.innerHTML = await r.text())</script>"
        )

    with back_end(answer) as url:
        task = task_of(page("1_Home", item="toggle"))
        assert behaviors(score_app(task, write_files(tmp_path, {"README.md": readme("/")}), url)) == {"item": (1, 1)}


@pytest.mark.parametrize("victim", ["driver", "browser"])
def test_a_browser_that_dies_is_our_fault_and_never_a_score(tmp_path, victim):
    others = set(psutil.Process().children())

    def answer(request):
        if request.path == "/kill":
            [driver] = set(psutil.Process().children()) - others
            for process in [driver] if victim == "driver" else driver.children(recursive=True):
                process.kill()
        return SLOTS + "<button data-testid=any onclick=\"fetch('/kill')\">Go</button>"

    with back_end(answer) as url, pytest.raises(PlatformFault):
        score_app(task_of(page("1_Home", any="toggle")), write_files(tmp_path, {"README.md": readme("/")}), url)
