from replays.authorship import Match, Wanted, find_writing_steps
from replays.models import Trajectory
from tests.replays.logs import claude_log


def write(path, content):
    return "Write", {"file_path": path, "content": content}


def test_the_step_that_wrote_an_element_is_found(store):
    log = claude_log(
        write("src/Login.jsx", '<a data-testid="home">Home</a>\n<button data-testid="go">Go</button>\n<p>Hi</p>\n'),
        write("src/Cart.jsx", "<a data-testid={'home'}>Home</a>\n<b>\n  Terms &amp; conditions\n</b>\n"),
        write("src/Tabs.jsx", 'const tabs = [["Saved", "saved-tab"]];\n<a data-testid={id} />'),
        ("Edit", {"file_path": "src/Login.jsx", "old_string": "Hi", "new_string": "Welcome back, friend"}),
        write("README.md", 'data-testid="go" and "Welcome back"'),
        write("check.js", "page.click('[data-testid=\"go\"]')"),
        ("Bash", {"command": "python3 - <<'EOF'\nPath('x.html').write_text('<i data-testid=\"made\">')\nEOF"}),
    )
    expected = {
        Wanted("go"): Match(1, "src/Login.jsx", "test id"),
        Wanted("home", page="02_Login_page"): Match(1, "src/Login.jsx", "test id"),
        Wanted("home", page="Cart"): Match(2, "src/Cart.jsx", "test id"),
        Wanted("saved-tab"): Match(3, "src/Tabs.jsx", "test id"),
        Wanted("made"): Match(7, "", "test id"),
        Wanted("absent", "Terms  & Conditions"): Match(2, "src/Cart.jsx", "text"),
        Wanted(text="Welcome back"): Match(4, "src/Login.jsx", "text"),
        Wanted("g", "butt"): None,
        Wanted(): None,
    }
    assert find_writing_steps(store(log), list(expected)) == list(expected.values())


def test_a_file_that_was_deleted_gives_way(store):
    log = claude_log(
        write("a.html", '<a data-testid="x">'),
        write("b.html", '<a data-testid="x">'),
        ("Bash", {"command": "rm b.html"}),
    )
    assert find_writing_steps(store(log), [Wanted("x")]) == [Match(1, "a.html", "test id")]


def test_a_trajectory_without_steps_matches_nothing():
    assert find_writing_steps(Trajectory(), [Wanted("x")]) == [None]
