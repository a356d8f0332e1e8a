"""Two dialogues of three turns, and an output folder for them whose scores can be worked out on paper."""

from tests.support.frontalk import GOOD, make_dialogue, write_dataset, write_lines, write_output
from tests.support.samples import zipped

ASKED = {"shop.html": [["cart", "search"], ["dark"], ["help"]], "blog.html": [["posts"], ["serif", "tags"], ["feed"]]}
# The shop forgets "search" in turn 1. The blog forgets "serif", adds "tags" a turn late and never has "feed".
BUILT = {
    "shop.html": [["cart", "search"], ["cart", "dark"], ["cart", "dark", "help", GOOD]],
    "blog.html": [["posts"], ["posts", "serif"], ["posts", "tags"]],
}
# The final sites pass 5 of 8 tests. Of the earlier turns' 6, their own sites passed 5 and the final ones pass 4,
# having lost 2. The shop wins both of its comparisons and the blog ties both.
METRICS = {"pr": 100 * 5 / 8, "fr": 100 * (5 - 4) / 5, "lost": 100 * 2 / 5, "ux": 100 * (1 + 1 + 0.5 + 0.5) / 4}
COMPARED = {"shop.html": [1, 1], "blog.html": [0.5, 0.5]}


def write_dialogues(folder):
    return write_dataset(folder, [make_dialogue(*each) for each in ASKED.items()], with_references=True)


def write_results(folder, judge="their__judge"):
    """As the reference's evaluation would leave them."""
    for site_turn in range(3):
        verdicts = [
            [name, [turn, number, int(word in BUILT[name][site_turn])]]
            for name, turns in ASKED.items()
            for turn, words in enumerate(turns)
            for number, word in enumerate(words)
            if site_turn in (turn, 2)
        ]
        write_lines(folder / f"t.{site_turn}/evaluation_results.{judge}.jsonl", verdicts)
    comparisons = [[name, *scores] for name, scores in COMPARED.items()]
    write_lines(folder / f"t.2/usability_comparison_results.{judge}.jsonl", comparisons)


def output_files(folder, *, with_sites=True, with_results=False):
    if with_sites:
        write_output(folder / "run", BUILT)
    if with_results:
        write_results(folder / "run")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def output_zip(folder, **parts):
    return zipped(output_files(folder, **parts))
