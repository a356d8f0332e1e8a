import asyncio
import base64
import json

import pytest

from benchmark.faults import PlatformFault
from benchmark.frontalk.browsing.browser import site_browser
from benchmark.frontalk.generating import camera, prompts
from benchmark.frontalk.generating.command import is_submitted
from tests.support.scripted_dialogues import OFFLINE
from tests.support.scripted_model import images_of, refusal, text_of

pytestmark = pytest.mark.full


def test_the_critic_finds_a_forgotten_feature_and_the_second_try_has_it(shop):
    shop.everybody.forgets = True
    shop.run("textual", "--acecoder")
    discarded = "t.1/shop0.html.backup-prior-to-reflect"
    assert "Menu.onclick" not in shop.read(f"{discarded}/app.js")
    assert json.loads(shop.read(f"{discarded}/reflect.json")) == {
        "current": [True, "Basket works."],
        "0": [False, "Menu does nothing when pressed."],
    }
    assert "Menu.onclick" in shop.read("t.1/shop0.html/app.js")
    assert json.loads(shop.read("t.0/shop0.html/reflect.json")) == {"current": [True, "Menu works."]}

    _, first_try, second_try = shop.asked("coder")
    assert second_try[:-1] == first_try[:-1]
    assert "“Add a button named Menu. It shows a notice.”:\nMenu does nothing" in second_try[-1]["content"]
    assert "does nothing" not in shop.read("messages.jsonl")
    assert not any("Silence" in text_of(*chat) for chat in shop.asked("critic"))
    traces = {image.parent.name for image in shop.out.glob("ours_tmpdir/shop0.html/*/*.jpg")}
    assert traces == {"t.0-reflect.curr", "t.1-reflect.curr", "t.1-reflect.0"}
    assert not list(shop.out.rglob("*.partial"))


def test_the_coder_gets_the_revised_drawing_alone_and_a_critique_survives_a_failure(shop):
    shop.everybody.forgets, coder = True, shop.everybody.coder
    shop.everybody.coder = lambda chat: refusal(400) if "tester" in text_of(chat[-1]) else coder(chat)
    with pytest.raises(PlatformFault):
        shop.run("visual", "--acecoder")
    shop.everybody.coder, paid_for = coder, len(shop.server.requests)
    shop.run("visual", "--acecoder")
    assert len(shop.server.requests) == paid_for + 1

    assert "Menu.onclick" in shop.read("t.1/shop0.html/app.js")
    first = shop.asked("coder")[0][-1]
    assert text_of(first) == prompts.DRAWN_REQUESTS["function"]
    assert base64.b64decode(images_of(first)[0].partition(",")[2]) == (shop.out / "draw/shop0.html/0.png").read_bytes()
    kept = json.loads(shop.read("messages.jsonl").splitlines()[3])[1]
    assert "On drawing number 1:\nMenu does nothing" in text_of(kept) and len(images_of(kept)) == 1

    files = (file.relative_to(shop.out) for file in shop.out.rglob("*") if file.is_file())
    sent = {str(path) for path in files if is_submitted(path)}
    assert {"run.json", "messages.jsonl", "draw/shop0.html/1.png", "t.1/shop0.html/app.js"} <= sent
    assert not any(path.endswith((".jpg", "-messages.json")) for path in sent)

    chat = json.loads(shop.read("draw/shop0.html/1-messages.json"))
    _screenshot, draft, revised = images_of(*chat)
    assert draft != revised and chat[-1]["content"] == "FINISHED"
    assert "button [" in text_of(chat[1])


def test_a_drawer_is_told_what_is_wrong_and_no_request_goes_out_without_a_drawing(shop):
    sketches = ["import matplotlib", {"panels": [{"title": "A", "page": "../x.html"}]}, {"panels": [{"title": "A"}]}]
    shop.everybody.drawer = lambda chat: sketches[len(chat) // 2 - 1]
    with pytest.raises(PlatformFault, match=r"drew nothing.*exactly one of `page` and `wireframe`"):
        shop.run("visual")
    told = text_of(*shop.asked("drawer")[-1][2:])
    assert "holds no JSON" in told and "no screenshot of ../x.html" in told
    assert shop.asked("coder") == []


def test_the_camera_runs_no_wireframe_script_and_gets_past_a_hung_page(tmp_path, monkeypatch):
    reveal = "new IntersectionObserver(([e]) => e.isIntersecting && (late.style.opacity = 1)).observe(late)"
    pages = {
        "hung.html": "<script>for (;;);</script>",
        "index.html": "<script>location = 'long.html'</script>",
        "long.html": "<!DOCTYPE html><div style='height: 300vh'></div><script>alert(1)</script>"
        f"<p id=late style='opacity: 0; transition: 9s'>Late</p><p hidden>Hidden</p><script>{reveal}</script>",
    }
    for name, page in pages.items():
        (tmp_path / name).write_text(page)
    rewrite = "p.textContent = 'Ran'"
    wireframe = f'<p id=p>Plain</p><script>{rewrite}</script><img src=x onerror="{rewrite}">'

    async def photograph():
        async with site_browser(OFFLINE) as browser:
            lens = camera.Camera(browser, tabs=1)
            with monkeypatch.context() as patch:
                patch.setattr(camera, "PATIENCE_SECONDS", 1.5)
                assert await lens.pages(tmp_path, ["hung.html"]) == {}
            return await lens.pages(tmp_path, ["index.html", "long.html"]) | await lens.wireframes([wireframe])

    shots = asyncio.run(photograph())
    assert shots[wireframe].elements["p"].text == "Plain"
    assert [element.text for element in shots["long.html"].elements.values()] == ["", "Late"]
    assert 2100 < shots["long.html"].image.height == shots["index.html"].image.height < 2300
