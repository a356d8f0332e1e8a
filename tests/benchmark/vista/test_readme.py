import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.vista.readme import page_table, read_page_table

SPELLINGS = ["{}", "`{}`", "[open]({})", "[{0}](http://localhost:38000{0})", "http://localhost:38000{}", "**{}**",
             "<http://127.0.0.1:3000{}>", "`{}` (signed in)"]  # fmt: skip
TABLE = "# Café\n\n## Pages\n\n| Page # | URL |\n|---|---|\n| 1 | / |\n| 2 | `/menú` |\n"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    paths=st.dictionaries(
        st.integers(1, 40), st.from_regex(r"/(#/)?([a-z0-9_-]{1,8}/?){0,3}(\?q=[a-z]+)?", fullmatch=True)
    ),
    spelling=st.sampled_from(SPELLINGS),
    row=st.sampled_from(
        ["| {} | {} |", "{:02} | Sign in / up | {}", "| **Page {}** | {} | notes/other |", "| {}. Home | {} |"]
    ),
)
def test_a_path_is_read_however_it_is_written(paths, spelling, row):
    rows = "\n".join(row.format(number, spelling.format(path)) for number, path in paths.items())
    readme = f"## Ports\n| 1 | /no |\n\n## 📄 Pages\n\n| Page # | URL |\n|--|--|\n{rows}\n\n## API\n| 41 | /api |"
    assert page_table(readme) == paths


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(alphabet="|1/\\`[]()#@:. ahtp\n"))
def test_no_text_makes_a_path_that_could_leave_the_app(text):
    assert all(path[0] == "/" and path[1:2] not in ("/", "\\") for path in page_table(f"## Pages\n{text}").values())


@pytest.mark.parametrize(
    "cells",
    ["/cart/:id (e.g. /cart)", "`/cart/[slug]` | /cart", "/cart, /checkout", "[Cart](#cart) | /cart",
     "Bag / cart: /cart", "/cart | calls http://localhost:38001/api/cart", "[mockup](/pages/3.png) | /cart"],
)  # fmt: skip
def test_the_pages_own_address_is_told_from_others_in_its_row(cells):
    readme = f"# Landing Pages Studio\n| 1 | /no |\n## Pages\n```sh\n# run it\n```\n| 1 | {cells} |"
    assert page_table(readme) == {1: "/cart"}


def test_file_names_hash_routes_and_subheadings():
    readme = "## Pages\n### Public\n| 1 | [About](about.html) |\n| 2 | #/cart |\n| 3 | ./shop/ |\n| 4 | none |"
    assert page_table(readme) == {1: "/about.html", 2: "/#/cart", 3: "/shop/"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_readme_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "Readme.MD").write_text(TABLE, encoding=encoding, newline="\r\n")
    assert read_page_table(tmp_path) == {1: "/", 2: "/menú"}
