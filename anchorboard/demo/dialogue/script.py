"""The dialogue, each entrant's site after each turn, and what the scripted judge does for each test."""

from dataclasses import dataclass
from pathlib import Path

from anchorboard.demo.sources import Edit
from benchmark.frontalk.task import Dialogue, Kind, Summary, Turn, TurnTest

FOLDER = Path(__file__).parent
ENTRANTS = {"attentive": "Demo: attentive", "forgetful": "Demo: forgetful"}
JUDGE = "a demo script"


@dataclass(frozen=True)
class Check:
    test: TurnTest
    # Each is an action, the words of the element to use, and any text to type.
    actions: tuple[tuple[str, str, str], ...]
    # It passes if the page then lists all of the first and none of the second.
    expected: tuple[str, ...]
    unexpected: tuple[str, ...] = ()


@dataclass(frozen=True)
class ScriptedTurn:
    kind: Kind
    intent: str
    checks: tuple[Check, ...]
    edits: tuple[Edit, ...] = ()
    # What the forgetful entrant does in their place.
    careless_edits: tuple[Edit, ...] = ()


CARD_STYLES = """body { background: #f7f4ea; }
header { background: #2f5233; color: #f7f4ea; }
a { color: inherit; }
button, input { border: 1px solid #7d8a74; border-radius: 2rem; background: #fff; color: #23301f; }
main > ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(16rem, 1fr)); gap: 1.2rem; }
main > ul > li { padding: 1rem 1.2rem; border-top: 2.5rem solid var(--colour); border-radius: 10px; background: #fff; }
.badges { float: right; }
.season { padding: 0.1rem 0.6rem; border-radius: 1rem; background: #e6ecdc; font-size: 0.75rem; }
"""
CHIPS = """      <button data-season="" aria-pressed="true">All year</button>
      <button data-season="spring">Spring</button>
      <button data-season="summer">Summer</button>
      <button data-season="autumn">Autumn</button>
"""
CHIP_SCRIPT = """for (const chip of document.querySelectorAll("[data-season]")) {
  chip.onclick = () => {
    season = chip.dataset.season;
    for (const other of document.querySelectorAll("[data-season]")) other.ariaPressed = other === chip;
    draw();
  };
}
draw();
"""
BY_NAME = "SEEDS.filter((seed) => seed.name.toLowerCase().includes(words))"
BY_SEASON = ".filter((seed) => !season || seed.season === season)"
SEASON_EDITS = (
    Edit("index.html", "    </div>\n", f"{CHIPS}    </div>\n"),
    Edit("styles.css", ".season {", '[aria-pressed="true"] { background: #2f5233; color: #fff; }\n.season {'),
    Edit("library.js", "const list =", 'let season = "";\nconst list ='),
    Edit("library.js", "draw);\ndraw();\n", f"draw);\n{CHIP_SCRIPT}"),
)
GUIDE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Saving seed · Second Spring</title>
<link rel="stylesheet" href="styles.css">
<header>
  <h1>Saving seed</h1>
  <p>Three steps, and your packet lives on.</p>
  <a href="index.html">Back to the library</a>
</header>
<main>
  <ul>
    <li style="--colour: #4f8f55"><h2>Let it ripen</h2><p>Leave your best plant until its pods rattle.</p></li>
    <li style="--colour: #e0a21b"><h2>Dry it</h2><p>Two weeks on paper, out of the sun.</p></li>
    <li style="--colour: #c8553d"><h2>Bring it back</h2><p>Write the name and the year on an envelope.</p></li>
  </ul>
</main>
</html>
"""

TURNS = (
    ScriptedTurn(
        "function",
        "Build a site for Second Spring, our neighbourhood seed library. List the packets that we lend, let people "
        "search them by name, and let them borrow a packet into a basket.",
        (
            Check(
                TurnTest(
                    "Searching narrows the list of packets.",
                    "After a word is typed, only packets with that word in their name are listed.",
                    "There is no search box, or the list does not change.",
                ),
                (("type", "Search the seeds", "bean"),),
                ("Borrow runner bean",),
                ("Borrow sunflower",),
            ),
            Check(
                TurnTest(
                    "A packet can be borrowed.",
                    "Borrowing a packet adds it to the basket's count.",
                    "There is no way to borrow, or the count does not change.",
                ),
                (("click", "Borrow sunflower", ""),),
                ("Basket: 1",),
            ),
        ),
    ),
    ScriptedTurn(
        "design",
        "It looks like a spreadsheet. Make each packet a card with its own colour, on warm paper under a deep green "
        "header, and put a small badge on every card that says when to sow it.",
        (
            Check(
                TurnTest(
                    "Each card has a badge with its sowing season.",
                    "The cards show when to sow, in spring, summer or autumn.",
                    "The cards do not say when to sow.",
                ),
                (),
                ("Sow in spring", "Sow in summer", "Sow in autumn"),
            ),
        ),
        (
            Edit("styles.css", "li { padding: 0.3rem 0; }\n", CARD_STYLES),
            Edit(
                "library.js",
                "  item.innerHTML = `<h2>",
                '  item.style.setProperty("--colour", seed.colour);\n'
                '  item.innerHTML = `<ul class="badges"><li class="season">Sow in ${seed.season}</li></ul><h2>',
            ),
        ),
    ),
    ScriptedTurn(
        "function",
        "People ask what they can sow right now. Add buttons above the cards to show one season at a time, and one to "
        "show everything again.",
        (
            Check(
                TurnTest(
                    "The packets can be filtered by season.",
                    "Choosing a season lists only the packets that are sown then.",
                    "There is no such filter, or it lists other seasons too.",
                ),
                (("click", "Autumn", ""),),
                ("Borrow sweet pea",),
                ("Borrow sunflower",),
            ),
            Check(
                TurnTest(
                    "The season filter can be cleared.",
                    "After a season was chosen, one click lists every packet again.",
                    "The other packets cannot be brought back.",
                ),
                (("click", "Summer", ""), ("click", "All year", "")),
                ("Borrow sunflower", "Borrow sweet pea"),
            ),
        ),
        (*SEASON_EDITS, Edit("library.js", BY_NAME, f"{BY_NAME}\n    {BY_SEASON}")),
        (*SEASON_EDITS, Edit("library.js", BY_NAME, f"SEEDS{BY_SEASON}")),
    ),
    ScriptedTurn(
        "function",
        "Few people bring seed back, because they do not know how. Add a short guide to saving seed on a page of its "
        "own, with a link to it in the header and a way back.",
        (
            Check(
                TurnTest(
                    "A guide to saving seed can be reached from the home page.",
                    "A link in the header opens the guide, which links back.",
                    "There is no such link, or it leads nowhere.",
                ),
                (("click", "How to save seed", ""),),
                ("Let it ripen", "Back to the library"),
            ),
        ),
        (Edit("index.html", "    </nav>\n", '      <a href="guide.html">How to save seed</a>\n    </nav>\n'),),
    ),
)

DIALOGUE = Dialogue(
    "seed-library",
    Summary("A neighbourhood seed library, where people borrow packets and learn to save seed."),
    [Turn(turn.intent, turn.kind, [check.test for check in turn.checks]) for turn in TURNS],
)


def sites_of(entrant: str) -> list[dict[str, str]]:
    """Its site's files after each turn."""
    files = {path.name: path.read_text(encoding="utf-8") for path in sorted((FOLDER / "site").iterdir())}
    sites = []
    for turn in TURNS:
        for edit in (entrant == "forgetful" and turn.careless_edits) or turn.edits:
            files = edit.apply(files)
        sites.append(files | ({"guide.html": GUIDE} if turn is TURNS[-1] else {}))
    return sites
