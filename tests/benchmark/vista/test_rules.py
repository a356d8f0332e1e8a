"""Both rule sets on hand-made records, with no browser."""

import pytest

from benchmark.faults import MissingObservation
from benchmark.vista.geometry import Box
from benchmark.vista.record import Element, Locator, Observation, PageRecord, Probe, Reading, Record, View
from benchmark.vista.rules import behavior
from benchmark.vista.rules.localization import locate
from benchmark.vista.rules.pins import find_pins
from benchmark.vista.scoring import plan_probes, score
from benchmark.vista.strict.behavior import judge
from benchmark.vista.strict.destination import Atlas
from benchmark.vista.strict.placement import place
from benchmark.vista.task import Anchor, MockupPage, Pin, VistaTask

APP = "http://app"


def at(x, y, width=100, height=40):
    return Box(x, y, width, height)


def anchor(number, box, type="toggle", **details):
    return Anchor(number, type, "critical", box, **details)


def button(box, text="Go", tag="button", **details):
    return Element(Locator(tag), box, text, looks_clickable=True, **details)


def link(box, href, **details):
    return button(box, tag="a", href=href, link=APP + href, **details)


def mockup(*anchors, height=900, **testids):
    pins = tuple(Pin(number, testid, anchors[number].box) for testid, number in testids.items())
    return MockupPage("1_Home", 1440, height, 1, anchors, pins)


def atlas_of(**pages):
    views = [PageRecord(name, view=View(APP + path, words=name, shape=name)) for name, path in pages.items()]
    return Atlas(Record("task", "c4", views))


def strict_l(page, elements, atlas=None):
    record = PageRecord("1_Home", elements=elements, screenshot_size=(page.width, page.height))
    return [placement.localization for placement in place(page, record, atlas or atlas_of())]


@pytest.mark.parametrize(("shift", "localization"), [(0, 1), (53, 1), (54, 0.6), (81, 0.6), (82, 0.3), (150, 0.3),
                                                     (151, 0.15), (600, 0.15), (601, 0)])  # fmt: skip
def test_vista_tiers(shift, localization):
    assert locate(mockup(anchor(0, at(0, 0))), [button(at(shift, 0))], "")[0].localization == localization


def test_vista_finds_a_distant_control_by_its_wording():
    page = mockup(anchor(0, at(0, 0), reasoning="Day or dim mode"))
    assert locate(page, [button(at(900, 0), "Day, dim")], "")[0].localization == 0.1


def test_vista_aligns_by_pins_and_pays_a_pin_anywhere():
    page = mockup(anchor(0, at(0, 100)), anchor(1, at(500, 1000)), anchor(2, at(200, 2000)), top=0, middle=1)
    elements = [button(at(0, 210), testid="top"), button(at(500, 2010), testid="middle"), button(at(200, 4010))]
    assert [(match.localization, match.pinned) for match in locate(page, elements, "")] == [
        (1, True),
        (1, True),
        (1, False),
    ]


def test_a_shared_test_id_takes_in_anchors_of_the_same_size():
    anchors = (*(anchor(n, at(200 * n, 0)) for n in range(3)), anchor(3, at(600, 0, width=20)))
    page = MockupPage("1_Home", 1440, 900, 1, anchors, (Pin(0, "card", anchors[0].box), Pin(1, "card", anchors[1].box)))
    pins = find_pins(page, [button(at(x, 500), testid="card") for x in (400, 200, 0, 600)], "")
    assert {number: pin.element for number, pin in pins.items()} == {0: 2, 1: 1, 2: 0}


def test_an_anchor_pinned_by_test_id_still_uses_up_a_link():
    page = mockup(*(anchor(n, at(0, 100 * n), "navigate", target="4_Shop_page") for n in range(3)), first=0)
    pins = find_pins(page, [link(at(0, 0), "/shop", testid="first"), link(at(0, 900), "/shop?sale")], "")
    assert {number: pin.element for number, pin in pins.items()} == {0: 0, 1: 1}


def test_markers_subtypes_and_wording_pin_too():
    page = mockup(
        anchor(0, at(0, 0), reasoning="The newsletter form subscribes."),
        anchor(1, at(0, 100), "click", subtype="click_vol"),
        anchor(2, at(0, 200), reasoning='"Forget Password?" navigates to the password-reset flow.'),
        anchor(3, at(0, 300), reasoning="This is the link that opens another page."),
    )
    elements = [
        button(at(900, 0), "Forget Password?"),
        button(at(900, 50), label="Volume"),
        button(at(9, 9), testid="join"),
    ]
    pins = find_pins(page, elements, "### 1. Home\nA newsletter form <join>\n### 2. Other\nThe link that opens <join>")
    assert {number: pin.element for number, pin in pins.items()} == {0: 2, 1: 1, 2: 0}


@pytest.mark.parametrize(
    ("path", "words", "expected"),
    [("/other", "aa bb", 0), ("/other", "new words", 1), ("/", "home text", 1), ("/missing", "home text", 0)],
)
def test_vista_links(path, words, expected):
    seen = Observation(
        Probe(0, "click", "script"), "", Reading(View(APP, words="aa bb")), Reading(View(APP + path, words=words))
    )
    assert behavior.judge(anchor(0, at(0, 0), "navigate"), seen, View(APP, words="home text"))[0] == expected


def test_strict_gives_an_element_to_one_anchor_and_maximises_the_total():
    page = mockup(anchor(0, at(0, 0)), anchor(1, at(50, 0)))
    assert sorted(strict_l(page, [button(at(25, 0))])) == [0, 1]
    assert strict_l(page, [button(at(10, 0)), button(at(-45, 0))]) == [1, 1]


def test_strict_prefers_the_right_link_nearby_to_a_wrong_one_in_place():
    page = mockup(anchor(0, at(0, 100), "navigate", target="Cart"))
    record = PageRecord("1_Home", elements=[link(at(0, 100), "/help"), link(at(0, 260), "/cart")])
    [placement] = place(page, record, atlas_of(Cart="/cart", Help="/help"))
    assert (placement.element, placement.localization) == (1, 0.6)


def test_strict_pays_nothing_for_being_merely_nearest():
    page = mockup(anchor(0, at(0, 0)))
    assert strict_l(page, [button(at(100, 0))]) == [0.3]
    assert strict_l(page, [button(at(100, 0, 12, 12))]) == strict_l(page, [button(at(0, 0), text="")]) == [0]
    assert strict_l(page, [button(at(0, 0), tag="input", is_field=True, field_type="text")]) == [0]


def test_strict_pays_nothing_on_a_page_paved_with_controls_unless_the_design_is_too():
    tiles = [at(x + 25, y + 25, 310, 250) for x in range(0, 1440, 360) for y in range(0, 900, 300)]
    paved = [button(tile) for tile in tiles]
    assert strict_l(mockup(anchor(0, tiles[0])), paved) == [0]
    assert set(strict_l(mockup(*(anchor(n, tile) for n, tile in enumerate(tiles))), paved)) == {1}
    assert strict_l(mockup(anchor(0, tiles[0])), [paved[0], button(at(0, 0, 1440, 900))]) == [1]


def test_strict_forgives_drift_but_not_rearranging():
    depths = range(100, 6000, 450)
    anchors = [anchor(n, at(300, y)) for n, y in enumerate(depths)]
    page = mockup(*anchors, height=9000, **{f"id{n}": n for n in range(len(depths))})

    def built(places):
        return strict_l(page, [button(at(300, y), testid=f"id{n}") for n, y in enumerate(places)])

    assert set(built([y * 1.1 + (200 if y > 2000 else 0) for y in depths])) == {1}
    assert sum(built(depths[::-1])) < len(depths) / 2
    assert sum(built([100] * len(depths))) < 3


@pytest.mark.parametrize(
    ("path", "shape", "pages"),
    [
        ("/shop/", "", {"Shop"}),
        ("/shop.html?sort=new", "", {"Shop"}),
        ("/posts/7", "Post", {"Post"}),
        ("/posts/7", "not-found", set()),
        ("/admin/posts/7", "Post side-bar", {"Post"}),
        ("/settings?tab=mail", "", {"Mail"}),
        ("/settings", "", {"Settings"}),
        ("/#/cart", "", {"Cart"}),
        ("/help", "", set()),
    ],
)
def test_which_page_a_view_is(path, shape, pages):
    atlas = atlas_of(
        Home="/", Shop="/shop", Post="/posts/1", Settings="/settings", Mail="/settings?tab=mail", Cart="/#/cart"
    )
    assert atlas.pages_showing(View(APP + path, words="some text", shape=shape)) == pages


def test_a_page_that_moves_on_by_itself_is_known_by_its_listed_address():
    moved_on = View(APP + "/home", words="home")
    record = Record("task", "c4", other_pages={"Welcome": moved_on}, addresses={"Welcome": APP + "/welcome"})
    assert Atlas(record).pages_showing(View(APP + "/welcome", words="hello")) == {"Welcome"}


def test_a_test_id_at_the_foot_of_a_much_shorter_page_is_in_place():
    body = [anchor(number, at(300 * number, 700)) for number in range(2, 5)]
    page = mockup(anchor(0, at(20, 2300)), anchor(1, at(600, 2300)), *body, height=2400, gear=0)
    elements = [button(at(20, 800), testid="gear"), button(at(600, 800)), *(button(other.box) for other in body)]
    record = PageRecord("1_Home", elements=elements, screenshot_size=(1440, 900))
    assert [placement.localization for placement in place(page, record, atlas_of())] == [1, 0, 1, 1, 1]


def test_pages_of_one_title_are_told_apart_by_number():
    atlas = atlas_of(**{"04_Buy": "/grid", "05_Buy": "/list"})
    seen = Observation(Probe(0, "click", "person"), "", Reading(View(APP)), Reading(atlas.views["04_Buy"]))
    seen.effects.navigated = True
    verdict = judge(anchor(0, at(0, 0), "navigate", target="05_Buy"), button(at(0, 0)), seen, atlas)
    assert verdict == (0, "It leads to 04 Buy; the design says 05 Buy.")


def test_rules_that_need_an_unrecorded_probe_say_so():
    task = VistaTask("task", "Task", (mockup(anchor(0, at(0, 0))),), {})
    record = Record("task", "c4", [PageRecord("1_Home", view=View(APP), elements=[button(at(0, 0))])])
    assert plan_probes(task, record) == [[Probe(0, "click", "person"), Probe(0, "click", "script")]]
    with pytest.raises(MissingObservation):
        score(task, record)
