"""Compares our eval_result.json files with VISTA's published ones, anchor by anchor.

python tests/speed/measure_agreement.py OURS PUBLISHED [--list]

Each is a folder that holds one eval_result.json per task, at any depth.
"""

import argparse
import json
import statistics
from pathlib import Path


def results_by_task(folder):
    files = (json.loads(path.read_bytes()) for path in sorted(folder.rglob("eval_result.json")))
    return {file["summary"]["task"]: file for file in files}


def describe(row):
    return f"L {row['localization']} B {row['behavior']} {row.get('candidate_text', '')[:24]!r}: {row['note'][:110]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path)
    parser.add_argument("published", type=Path)
    parser.add_argument("--list", action="store_true", help="print every disagreement")
    options = parser.parse_args()
    published = results_by_task(options.published)
    everything, gaps = [], []
    print("| Task | Critical | L agrees | B agrees | Ours | Published | Strict |\n|---|--:|--:|--:|--:|--:|--:|")
    for task, ours in sorted(results_by_task(options.ours).items(), key=lambda item: int(item[0].split("_")[0])):
        theirs = {(row["page"], row["id"]): row for row in published[task]["results"]}
        pairs = [(row, theirs[row["page"], row["id"]]) for row in ours["results"] if row["tier"] == "critical"]
        scores = [file["summary"]["combined_score_critical"] for file in (ours, published[task])]
        everything += pairs
        gaps.append(abs(scores[0] - scores[1]))
        figures = " | ".join(f"{score:.3f}" for score in (*scores, ours["summary"]["strict_score"]))
        print(f"| {task} | {agreement(pairs)} | {figures} |")
        for mine, other in pairs if options.list else []:
            if any(mine[key] != other[key] for key in ("localization", "behavior")):
                print(f"  {mine['page']} #{mine['id']} {mine['subtype'] or mine['type']}")
                print(f"    ours      {describe(mine)}\n    published {describe(other)}")
    print(f"| All | {agreement(everything)} | mean gap {statistics.fmean(gaps):.3f} | largest {max(gaps):.3f} | |")


def agreement(pairs):
    shares = (
        statistics.fmean(mine[key] == other[key] for mine, other in pairs) for key in ("localization", "behavior")
    )
    return " | ".join([str(len(pairs)), *(f"{share:.1%}" for share in shares)])


if __name__ == "__main__":
    main()
