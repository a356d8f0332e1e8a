import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replays.display.code import diff, highlight
from replays.display.panels import Painter
from replays.display.prose import markdown
from replays.display.terminal import terminal_lines
from replays.formats.steps import FileChange, Step

LONG = "".join(f"line {number}\n" for number in range(1, 5001))


def words(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def test_markdown_has_no_html_images_or_script_links():
    markup = markdown("# T\n**b** <img src=x onerror=1> ![a](http://x.test/a.png) [j](javascript:1) [f](/logout)")
    assert "<h3>T</h3>" in markup
    assert "<strong>b</strong>" in markup
    assert "<img" not in markup
    assert re.findall(r'href="([^"]*)"', markup) == ["http://x.test/a.png"]


@pytest.mark.parametrize(
    ("line", "markup"),
    [
        ("\x1b[1;31m<no>\x1b[0m ok", '<span class="bold" style="color:var(--ansi-1)">&lt;no&gt;</span> ok'),
        ("\x1b[38;2;1;2;999mx", '<span class="" style="color:#0102ff">x</span>'),
        ("\x1b[38;5;196mx", '<span class="" style="color:#ff0000">x</span>'),
        ("10%\r55%\r100%\r", "100%"),
        ("\x1b[?25l\x1b]0;title\x07a\0\x1b[2K", "a"),
    ],
)
def test_terminal_output(line, markup):
    assert terminal_lines([line]) == [markup]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("<>&\"'/*`ab={} \t", max_size=12), max_size=6), st.sampled_from(["a.tsx", "a.html", "sh", "x"]))
def test_highlighting_keeps_the_text(lines, language):
    assert [words(line) for line in highlight(lines, language)] == lines


@settings(max_examples=100, derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from("abc"), max_size=12)] * 2)
def test_a_diff_holds_both_sides(old, new):
    lines = diff("\n".join(old), "\n".join(new), numbered=False)
    assert [line.text for line in lines if line.change != "added"] == old
    assert [line.text for line in lines if line.change != "removed"] == new


def test_a_diff_shows_only_the_lines_near_a_change():
    lines = diff(LONG, LONG.replace("line 100\n", "new\n"), numbered=True)
    assert [line.number for line in lines] == [None, 97, 98, 99, 100, 100, 101, 102, 103, None]
    assert lines[0].text == "96 unchanged lines"


def test_long_output_keeps_its_start_and_end():
    panel = Painter().terminal("", LONG)
    shown = re.findall(r"line (\d+)", panel.html)
    left_out = re.search(r"([\d,]+) lines left out", panel.html)[1].replace(",", "")
    assert (panel.is_cut, shown[0], shown[-1], len(shown) + int(left_out)) == (True, "1", "5000", 5000)
    assert not Painter(in_full=True).terminal("", LONG).is_cut


@pytest.mark.parametrize(
    "step",
    [
        Step("message", text=LONG),
        Step("call", command="x", output=LONG),
        Step("call", action="read", output=LONG.replace("\n", " ")),
        Step("call", output="", changes=[FileChange("a", "write", after=LONG)]),
        Step("call", output="", changes=[FileChange("a", "write", before="x", after=LONG)]),
    ],
)
def test_a_cut_text_shows_the_search_match(step):
    assert "line 3333" not in Painter().step(step)[-1].html
    markup = Painter(query="LINE 3333").step(step)[-1].html
    assert "line 3333" in markup
    assert len(markup) < 20_000
