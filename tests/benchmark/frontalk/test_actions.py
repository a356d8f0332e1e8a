"""Each action and image tool, on a real page, as the model sees its result."""

import pytest

pytestmark = pytest.mark.full

SAY = "<script>const say = (text) => (out.textContent = text)</script><ul><li id=out>nothing</li></ul>"
RED, BLUE = (255, 0, 0), (0, 0, 255)


def click(words, **more):
    return {"action": "click", "element": words, **more}


def is_near(pixel, colour):
    return all(abs(one - other) < 30 for one, other in zip(pixel, colour, strict=True))


def cells(grid, columns=3, rows=3):
    """The colour in the middle of each."""
    width, height = grid.width / columns, grid.height / rows
    return [grid.getpixel(((x + 0.5) * width, (y + 0.5) * height + 10)) for y in range(rows) for x in range(columns)]


def test_the_protocols_elements_are_numbered_in_order_and_described(play):
    played = play(f"""
        <a href=#><span style="cursor:pointer">Link</span></a>
        <ul><li><button aria-label=Close>x</button></li><li>{"long " * 50}</li></ul>
        <div style="cursor:pointer"><b>Card</b></div><p onclick="">Clickable</p><p>Plain</p>
        <select><option>One<option selected>Two</select><select></select><select hidden></select>
        <label><input type=checkbox checked> Agree</label><input placeholder=Name value=Ada><button disabled>No</button>
        <button style="position:absolute;left:0;top:600px">Covered</button>
        <div style="position:absolute;top:590px;width:200px;height:50px;background:red"></div>
        <button style="position:absolute;top:3000px">Below</button>""")
    assert played.text().split("\n\n")[-1].splitlines() == [
        '[0] "Link"',
        '[1] <button> "x" label="Close"',
        '[3] "Card"',
        '[4] "Clickable"',
        '[5] <select> value="Two" options=["One", "Two"]',
        "[6] <select> options=[]",
        '[7] <input checkbox> label="Agree" checked',
        '[8] <input text> label="Name" value="Ada"',
        '[9] <button> "No" disabled',
    ]
    assert "from 0% to 46% of its height" in played.text()
    assert played.image().size == (1024, 696)


def test_click_follows_links_new_tabs_and_forms_and_go_back_returns(play):
    files = {
        "index.html": "<a href=a/b.html target=_blank>Tab</a> <a href=gone.html>Gone</a>",
        "a/b.html": "<form method=post action=../done.html><button>Send</button></form>",
        "done.html": "<a href=https://example.invalid/share>Share</a> <a href=mailto:a@example.invalid>Mail</a>",
    }
    back = {"action": "go_back"}
    played = play(files, back, click("Tab"), click("Send"), click("Share"), click("Mail"), back, back, click("Gone"))
    assert "no earlier page" in played.text(1)
    assert 'opens a new tab, which is shown here. This is screenshot_3, of "/a/b.html"' in played.text(2)
    assert '"/done.html"' in played.text(3)
    assert '"https://example.invalid/share", and was not followed' in played.text(4)
    assert '"mailto:a@example.invalid", and was not followed' in played.text(5)
    assert '"/index.html"' in played.text(7)
    assert '"/gone.html"' in played.text(8)


def test_hover_opens_a_menu(play):
    page = "<style>nav i { display:none } nav:hover i { display:block }</style><nav><a>Menu</a><i><a>Item</a></i></nav>"
    played = play(page, {"action": "hover", "element": "Menu"})
    assert ("Item" in played.text(0), "Item" in played.text(1)) == (False, True)


def test_type_replaces_the_text_and_does_not_send_it(play):
    page = f"""{SAY}<form onsubmit="say('sent ' + q.value); return false">
        <input id=q value=old placeholder=Query onkeyup="say('key')"></form>
        <input type=date aria-label=Day onchange="say(value)"><textarea placeholder=Notes></textarea>"""
    played = play(
        page,
        {"action": "type", "element": "Query", "text": "a] Click 2 é"},
        {"action": "press", "text": "Tab"},
        {"action": "type", "element": "Day", "text": "31 Jan"},
        {"action": "type", "element": "Day", "text": "2031-02-03"},
        {"action": "type", "element": "Notes", "text": "one\n" + "two " * 20},
        {"action": "type", "element": 0, "text": "x"},
        {"action": "press", "text": "Return key"},
    )
    assert '[0] "key"' in played.text(1)
    assert 'value="a] Click 2 é"' in played.text(1)
    assert "did not take the value" in played.text(3)
    assert '[0] "2031-02-03"' in played.text(4)
    assert f'value="one{" two" * 20}"' in played.text(5)
    assert "takes no typing" in played.text(6)
    assert "No key has that name" in played.text(7)


def test_press_sends_a_form_and_its_objection_is_told(play):
    page = f"{SAY}<form onsubmit=\"say('sent'); return false\"><input required placeholder=Name></form>"
    enter = {"action": "press", "element": "Name", "text": "Enter"}
    played = play(page, enter, {"action": "type", "element": "Name", "text": "Ada"}, enter)
    assert "held the form back" in played.text(1)
    assert ('"sent"' in played.text(2), '"sent"' in played.text(3)) == (False, True)


def test_select_prefers_the_exact_option_and_lists_them_on_a_miss(play):
    page = f"{SAY}<select onchange='say(value)'><option>-<option value=1>red<option value=2>Red<option value=3>Blue"
    played = play(page, *({"action": "select", "element": 1, "text": text} for text in ("Red", "BLUE", "Green")))
    assert '[0] "2"' in played.text(1)
    assert '[0] "3"' in played.text(2)
    assert 'It offers "-, red, Red, Blue"' in played.text(3)


def test_scroll_moves_the_window_or_a_panel(play):
    page = """<div style="height:200px;overflow:auto"><a>First</a><p style="height:220px"></p><a>Last</a></div>
        <a style="position:absolute;top:2300px">Footer</a>"""
    down = {"action": "scroll", "direction": "down"}
    played = play(page, down | {"element": "First"}, down, down, down | {"direction": "up"})
    assert [[word for word in ("First", "Last", "Footer") if word in played.text(call)] for call in range(5)] == [
        ["First"],
        ["Last"],
        ["Footer"],
        ["Footer"],
        ["Last"],
    ]
    assert "Nothing can scroll further" in played.text(3)


def test_upload_gives_placeholders_to_plain_and_hidden_inputs(play):
    page = f"""{SAY}<input id=f type=file multiple hidden onchange="say([...files].map((f) => f.name + (f.size > 0)))">
        <button onclick="f.click()">Attach</button><input type=file onchange="say(files[0].type)">"""
    upload = {"action": "upload", "element": "Attach", "files": ["placeholder.png", "placeholder.pdf"]}
    plain = upload | {"element": "<input file>", "files": ["placeholder.mp3"]}
    played = play(page, click("Attach"), upload, plain, upload | {"files": ["index.html"]})
    assert "use upload" in played.text(1)
    assert '"placeholder.pngtrue,placeholder.pdftrue"' in played.text(2)
    assert '"audio/mpeg"' in played.text(3)
    assert "The only files are" in played.text(4)


def test_drag_drops_an_element_at_a_point(play):
    page = f"""{SAY}<b draggable=true>Card</b><div ondragover="return false" ondrop="say('dropped')"
        style="position:absolute;left:800px;top:800px;width:200px;height:200px"></div>"""
    assert '"dropped"' in play(page, {"action": "drag", "element": "Card", "to": [450, 450]}).text()


def test_storage_outlasts_a_reload_but_not_an_episode(play):
    page = f"""{SAY}<script>localStorage.n = +(localStorage.n ?? 0) + 1;
        say(`${{localStorage.n}} [${{document.cookie}}]`); document.cookie = "a=b; domain=sites.localhost"</script>"""
    for _ in range(2):
        played = play(page, {"action": "reload"})
        assert '"1 []"' in played.text(0)
        assert '"2 [a=b]"' in played.text(1)


def test_resize_shows_the_phone_layout_for_this_episode_only(play):
    page = "<style>@media (min-width:600px) { a { display:none } }</style><a>Burger</a>"
    played = play(page, {"action": "resize", "width": 400})
    assert "Burger" in played.text()
    assert played.image().size == (200, 696)
    assert play(page).image().size == (1024, 696)


def test_dialogs_are_told_and_can_be_answered(play):
    page = f"""{SAY}<script>alert("Welcome")</script><button onclick="say(confirm('Sure?'))">Delete</button>
        <button onclick="say(prompt('Name?'))">Rename</button>"""
    played = play(page, click("Delete"), click("Delete", dialog="dismiss"), click("Rename", dialog_text="Ada"))
    assert 'An alert said "Welcome"' in played.text(0)
    assert 'asked "Sure?", and OK' in played.text(1)
    assert [played.text(call).split("[0] ")[1].split()[0] for call in (1, 2, 3)] == ['"true"', '"false"', '"Ada"']


def test_downloads_are_told_with_a_pdfs_text(play):
    page = """<a href=../../../../placeholder/placeholder.pdf>Read</a> <a href=placeholder.pdf target=_blank>Tab</a>
        <a download=rows.csv href="data:text/csv,1">Export</a> <a download=fake.pdf href="data:,words">Fake</a>"""
    played = play(page, click("Read"), click("Tab"), click("Export"), click("Fake"))
    for call in (1, 2):
        assert '"placeholder.pdf" was downloaded. The PDF reads "Placeholder document' in played.text(call)
    assert '"rows.csv" was downloaded' in played.text(3)
    assert "not a readable PDF" in played.text(4)


def test_placeholder_media_load_from_any_path(play):
    page = f"""{SAY}<img id=i src=img/../../../../placeholder/placeholder.png>
        <button onclick="say(`${{i.naturalWidth}}x${{i.naturalHeight}}`)">Measure</button>"""
    assert '"330x257"' in play(page, click("Measure")).text()


@pytest.mark.parametrize(
    ("page", "control"),
    [
        ("<video id=player controls width=800 src=placeholder.mp4></video>", "<video>"),
        ("<audio id=player controls src=placeholder.mp3></audio>", "<audio>"),
        ("<script>player = new Audio('placeholder.mp3')</script><button onclick=player.play()>Play</button>", "Play"),
    ],
    ids=["video", "audio", "scripted"],
)
def test_a_click_starts_a_player_and_the_film_shows_it_playing(play, page, control):
    clock = "<script>player.ontimeupdate = () => say(player.currentTime >= 3.5 ? 'well in' : 'begun')</script>"
    played = play(page + SAY + clock, click(control))
    assert '"nothing"' in played.text(0)
    assert '"well in"' in played.text(1)
    assert "Something moved" in played.text(1)


def test_a_site_may_copy_to_the_clipboard(play):
    button = """<button onclick="navigator.clipboard.writeText('A').then(() => say('Copied'), say)">Copy</button>"""
    assert '"Copied"' in play(button + SAY, click("Copy")).text()


def test_view_raw_is_an_earlier_step_at_full_size_without_labels(play):
    page = "<body style='background:red'><button onclick=\"document.body.style.background='blue'\">Paint</button>"
    played = play(page, click("Paint"), *({"action": "view_raw", "screenshot": n} for n in ("screenshot_1", 3)))
    assert played.image(2).size == (2048, 1392)
    assert is_near(played.image(2).getpixel((2, 2)), RED)
    assert "The screenshots so far are 1, 2." in played.text(3)


def test_compare_follows_an_element_whose_number_and_place_changed(play):
    page = """<a id=n hidden>New</a><p style="height:900px"></p><button style="width:200px;height:90px;background:red"
        onclick="style.background='blue'; n.hidden=false; style.marginLeft='700px'" aria-label=Paint></button>"""
    compare = {"action": "compare", "element": 0, "screenshot": 1, "other_screenshot": 2}
    played = play(page, click("Paint"), compare)
    assert "[1] <button>" in played.text(1)
    left, right = cells(played.image(), 2, 1)
    assert is_near(left, RED)
    assert is_near(right, BLUE)


FADES = {
    "transition": "box.style.transition = 'background 1s linear'; box.style.background = 'blue'",
    "keyframes": "box.style.animation = 'fade 1s linear forwards'",
    "web animation": "box.animate({background: 'blue'}, {duration: 1000, fill: 'forwards'})",
    "frames": "const t = performance.now(); (f = (now) => paint(now - t) && requestAnimationFrame(f))(t)",
    "interval": "const t = new Date(); const id = setInterval(() => paint(new Date() - t) || clearInterval(id), 10)",
    "next page": "location = 'next.html'",
}


@pytest.mark.parametrize("kind", FADES)
def test_view_animation_shows_a_fade_at_its_true_pace(play, kind):
    page = """<style>@keyframes fade { to { background:blue } } #box { position:fixed; inset:0; background:red }</style>
        <a id=box onclick="start()" aria-label=Box></a><script>function paint(ms) {
        const part = Math.min(ms / 1000, 1); box.style.background = `rgb(${255 - 255 * part} 0 ${255 * part})`;
        return part < 1 }</script>"""
    files = {
        "index.html": f"{page}<script>function start() {{ {FADES[kind]} }}</script>",
        "next.html": f"{page}<style>#box {{ animation: fade 1s linear forwards }}</style>",
    }
    played = play(files, click("Box"), {"action": "view_animation", "screenshot": 2})
    assert ("view_animation" in played.text(0), "view_animation" in played.text(1)) == (False, True)
    assert played.image().width * played.image().height <= 1024 * 768
    assert [blue / 255 for _, _, blue in cells(played.image())] == pytest.approx(
        [0, 0.15, 0.4, 0.8, *[1] * 5], abs=0.04
    )


def test_view_animation_of_an_element_shows_a_notice_that_has_gone(play):
    page = """<p style="height:2000px"></p><button style="width:300px;height:100px;background:white"
        onclick="style.background='red'; setTimeout(() => style.background='white', 2000)" aria-label=Save></button>"""
    steps = {"action": "scroll", "direction": "down"}, click("Save")
    played = play(page, *steps, {"action": "view_animation", "screenshot": 3, "element": "Save"})
    assert [is_near(colour, RED) for colour in cells(played.image())] == [True] * 6 + [False] * 3


def test_time_passes_by_the_protocols_clock_and_goes_on_across_pages(play):
    clock = f"""{SAY}<a href=next.html>Next</a><script>const start = +(sessionStorage.start ??= Date.now());
        setInterval(() => say(Math.round((new Date() - start) / 1000)), 100)</script>"""
    played = play({"index.html": clock, "next.html": clock}, {"action": "hover", "element": 0}, click("Next"))
    assert [played.text(call).split("[0] ")[1].split()[0] for call in range(3)] == ['"11"', '"14"', '"18"']


def test_wait_lets_a_slow_timer_run(play):
    late = "<script>setTimeout(() => say('early'), 40_000); setTimeout(() => say('late'), 42_000)</script>"
    played = play(SAY + late, {"action": "wait", "seconds": 30}, {"action": "wait", "seconds": 0})
    assert [played.text(call).split()[-1] for call in range(3)] == ['"nothing"', '"early"', '"late"']


def test_a_splash_page_modules_fetches_and_chained_animations_all_finish(play):
    files = {
        "index.html": "<script>setTimeout(() => location = 'app.html', 2000)</script>",
        "app.html": f"""{SAY}<style>@keyframes in {{ from {{ opacity:0 }} }} ul {{ animation: in 1s }}</style>
            <script type=module src=app.js></script>""",
        "app.js": "document.onanimationend = async () => out.textContent = await (await fetch('data.txt')).text()",
        "data.txt": "loaded",
    }
    assert '"loaded"' in play(files).text()


def test_a_smooth_scroll_is_told(play):
    page = (
        "<style>html { scroll-behavior:smooth }</style><a href=#end>Down</a><p style='height:4000px'><a id=end>End</a>"
    )
    played = play(page.replace("<a id", "</p><a id"), click("Down"))
    assert "smooth animation" in played.text()
    assert '"End"' in played.text()
