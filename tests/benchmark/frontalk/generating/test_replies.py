from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.frontalk.generating.replies import apply_reply

PAGE = "<!DOCTYPE html>\n<h1>Tea</h1>\n"
STYLE = "h1 { color: green; }\n"
SCRIPT = "const cups = 2;\n"
BOTH = {"index.html": PAGE, "styles.css": STYLE}
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def section(heading, code, language="", fence="```"):
    return f"{heading}\n{fence}{language}\n{code}{fence}\n"


def both(heading="## {}"):
    page, style = heading.format("index.html"), heading.format("styles.css")
    return f"Here it is.\n\n{section(page, PAGE, 'html')}\n{section(style, STYLE, 'css')}\n## Summary\nDone.\n"


@pytest.mark.parametrize(
    "reply",
    [
        *map(both, ["# {}", "###### {}", "### `{}`", "### **{}**", "## 1. {}", "## File: ./{}", "## {} (updated)"]),
        *map(both, ["## The file ({})", "**{}**", "__{}__", "{}:", "Now save this as `{}`.", "## {}\n### Code"]),
        both("## {}\nThis goes with app.js:"),
        both("## Without Node.js: `{}`"),
        both().replace("\n", "\r\n"),
        both().replace("```", "~~~~"),
        both().replace("```html", "```HTML").replace("```css", "```"),
        both().replace("\n```\n", "```\n"),
        both().replace("</h1>\n```\n\n", "</h1>\n"),
        f"\ufeff## index.html\n{PAGE}\n## styles.css\n{STYLE}",
        f"```markdown\n{both()}```\n",
        f"<think>\n{section('## draft.html', PAGE, 'html')}</think>\n{both()}",
        f'```html title="index.html"\n{PAGE}```\n```css:styles.css\n{STYLE}```',
        f"1. **index.html**\n   ```html\n   <!DOCTYPE html>\n   <h1>Tea</h1>\n   ```\n## styles.css\n```css\n{STYLE}",
    ],
)
def test_each_way_of_writing_a_reply_gives_the_same_files(reply):
    assert apply_reply({}, reply) == (BOTH, [])


def test_a_comment_on_the_first_line_names_a_block():
    site, warnings = apply_reply({}, f"```css\n/* css/main.css */\n{STYLE}```\n```js\n// File: app.js\n{SCRIPT}```")
    assert (list(site), warnings) == (["css/main.css", "app.js"], [])


def test_headings_and_fences_inside_code_are_code():
    script = "const help = `\n# Help\n## index.html\n`;\n"
    readme = "# Tea\n```sh\nopen index.html\n```\n"
    reply = section("## app.js", script, "javascript") + section("## README.md", readme, "markdown")
    assert apply_reply({}, reply) == ({"app.js": script, "README.md": readme}, [])


def test_files_are_replaced_whole_and_none_is_deleted():
    site, _ = apply_reply(BOTH, section("## Styles.CSS", "p {}\n", "css") + "## index.html\nNo changes.")
    assert site == {"index.html": PAGE, "styles.css": "p {}\n"}


def test_a_reply_without_files_leaves_the_site():
    assert apply_reply(BOTH, "## Questions\nWhich green?") == (BOTH, ["The reply changed no file."])


def test_additions_are_appended_unless_they_are_the_whole_file():
    site, warnings = apply_reply(BOTH, section("## styles.css (additions)", "p {}\n", "css"))
    assert (site["styles.css"], warnings) == (f"{STYLE}\np {{}}\n", ["Appended to 'styles.css', as its heading asks."])
    whole = f"{SCRIPT}pour(cups);\n"
    assert apply_reply({"a.js": SCRIPT}, section("## a.js (with additions)", whole, "js")) == ({"a.js": whole}, [])


def test_a_repeated_name_keeps_the_last_version_but_not_a_quotation():
    last = STYLE * 3
    reply = section("## a.css", STYLE) + section("## a.css", last) + section("### What changed in a.css", STYLE)
    site, (warning,) = apply_reply({}, reply)
    assert site == {"a.css": last}
    assert "short quotation" in warning


def test_a_short_file_replaces_a_long_one_under_a_heading_but_not_in_passing():
    site = {"a.js": SCRIPT * 9}
    assert apply_reply(site, section("## The new and better a.js", SCRIPT))[0] == {"a.js": SCRIPT}
    assert apply_reply(site, section("It works because of this line in a.js:", SCRIPT))[0] == site


def test_a_cut_off_file_does_not_replace_a_whole_one():
    reply = section("## app.js", SCRIPT, "js") + "## index.html\n```html\n<!DOCTYPE html>\n<h1>Cof"
    site, warnings = apply_reply(BOTH, reply, is_cut_off=True)
    assert site == BOTH | {"app.js": SCRIPT}
    assert warnings == [
        "Dropped 'index.html': the reply ends inside it, so the earlier version stays.",
        "The reply was cut off at the token limit.",
    ]


def test_a_page_with_no_name_is_home_only_if_it_can_be_no_other():
    assert apply_reply({}, f"```html\n{PAGE}```")[0] == {"index.html": PAGE}
    two_pages = {"index.html": "home", "menu.html": "menu"}
    site, warnings = apply_reply(two_pages, f"```html\n{PAGE}```")
    assert (site, warnings[0]) == (two_pages, "Dropped a block of 2 line(s): it has no file name.")


@pytest.mark.parametrize(
    ("heading", "language", "reason"),
    [
        *(
            (name, "", "leads out of the site")
            for name in ["../x", "../x.html", "a/../../x.js", "/tmp/x.html", "/x", "C:\\x.html", "..\\x.css", "~/x.js"]
        ),
        ("logo.png", "", "media file"),
        ("index.html/a.css", "", "no file can have that name"),
        ("a\x00.css", "", "no file can have that name"),
        ("é" * 150 + ".css", "", "no file can have that name"),
        ("reflect.json", "", "output folder uses"),
        ("Run it with Node.js", "bash", "marked 'bash'"),
        ("index.html (add this to the menu)", "html", "no way to tell where"),
    ],
)
def test_what_is_dropped_is_named_with_the_reason(heading, language, reason):
    site, warnings = apply_reply(BOTH, section(f"## {heading}", "<li>x</li>\n", language))
    assert site == BOTH
    assert reason in warnings[0]


NAME_PIECES = st.sampled_from(
    ["..", ".", "/", "\\", "~", "C:", "a", "A", ".html", ".js", "`", "*", " ", "\ud83d", "\0"]
)


@seeded
@given(st.lists(st.lists(NAME_PIECES, max_size=8).map("".join), max_size=5))
def test_no_name_leads_outside_the_site_or_into_another_file(names):
    site, _ = apply_reply({}, "".join(section(f"## {name}", "x\n") for name in names))
    paths = [Path("/site", name).resolve() for name in site]
    assert all(Path("/site") in path.parents for path in paths)
    assert len({str(path).lower() for path in paths}) == len(paths)
    assert not {parent for path in paths for parent in path.parents} & set(paths)


CODE_LINES = st.sampled_from(["# a.css", "## Notes", "``", "```", "~~~", "", "  x {}", "<think>", "\u2028", "é"])


@seeded
@given(st.dictionaries(st.sampled_from(["a.html", "b/c.css", "d.js"]), st.lists(CODE_LINES, max_size=8), min_size=1))
def test_any_code_comes_back_as_it_was_written(lines):
    files = {name: "\n".join(code) + "\n" for name, code in lines.items()}
    assert apply_reply({}, "".join(section(f"## {n}", code, fence="````") for n, code in files.items())) == (files, [])
