"""FronTalk, as the site sees it."""

from collections.abc import Callable
from pathlib import Path

from benchmark.faults import MissingObservation
from benchmark.frontalk import dataset, modes
from benchmark.frontalk.layout import LAYOUT
from benchmark.frontalk.references import find_references
from benchmark.frontalk.report import RATIOS, RULES_VERSION, left_out
from benchmark.frontalk.task import Place
from benchmark.plugin import Benchmark, Dataset, EvaluationRequest, FigureColumn, Item, Judging, Metric, Scored


class FronTalkEvaluator:
    rules_version = RULES_VERSION

    def read_dataset(self, folder: Path) -> Dataset | None:
        return dataset.read_dataset(folder)

    # The site loads this module in every process. Only workers should pay for importing Playwright and LiteLLM.
    def evaluate(self, request: EvaluationRequest) -> Scored:
        from benchmark.frontalk.evaluation import evaluate

        return evaluate(request).scored()

    def rescore(self, definition: bytes, read_evidence: Callable[[str], bytes]) -> Scored:
        raise MissingObservation("A verdict given under other prompts cannot be carried over.")


def _inquire(request: EvaluationRequest, item: Item) -> bytes:
    from benchmark.frontalk.evaluation import find_breakage

    return find_breakage(request, Place(int(item.group), item.id)).encode()


def _metric(key: str, label: str, meaning: str, higher_is_better: bool = True) -> Metric:
    return Metric(key, label, meaning, ".1f", higher_is_better, RATIOS[key])


FRONTALK = Benchmark(
    key="frontalk",
    name="FronTalk",
    summary="Ten-turn front-end dialogues, judged by a web agent that uses the finished site.",
    credit="Wu et al.",
    paper_url="https://arxiv.org/abs/2601.04203",
    metrics=(
        _metric("pr", "PR", "Pass rate: the percentage of all turns' tests that the final site passes."),
        _metric(
            "fr",
            "FR",
            "Forgetting rate: by what percentage the final site passes fewer of the earlier turns' tests than "
            "those turns' own sites did. Gains cancel losses, so it can be negative.",
            higher_is_better=False,
        ),
        _metric(
            "lost",
            "Lost",
            "The percentage of the tests that passed on their own turn which the final site fails.",
            higher_is_better=False,
        ),
        _metric("ux", "UX", "Usability: win rate against the reference sites, where 50 is level."),
    ),
    conditions={
        "textual": "Textual",
        "single-turn": "Single-turn",
        "visual": "Visual",
        "clarification": "Clarification only",
        "preference": "Preference only",
    },
    conditions_side_by_side=True,
    evaluator=FronTalkEvaluator(),
    worker_modules=("benchmark.frontalk.evaluation",),
    layout=LAYOUT,
    judging=Judging(modes.MODES, modes.workload, _inquire),
    find_materials=find_references,
    left_out=left_out,
    figure_columns={
        f"{prefix}_{metric}": FigureColumn(condition, metric, full_marks=100)
        for prefix, condition in (("single", "single-turn"), ("textual", "textual"), ("visual", "visual"))
        for metric in ("pr", "fr", "ux")
    },
)
