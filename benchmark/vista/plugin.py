"""VISTA, as the site sees it."""

from collections.abc import Callable
from pathlib import Path

from benchmark.plugin import Benchmark, Dataset, DatasetTask, EvaluationRequest, FigureColumn, Item, Metric, Scored
from benchmark.vista import dataset, run_folders
from benchmark.vista.materials import find_materials
from benchmark.vista.record import RECORD_FILE, Record
from benchmark.vista.report import RULES_VERSION, Report
from benchmark.vista.task import VistaTask


def scored(report: Report) -> Scored:
    return Scored(report.metrics(), report.item_scores(), report.encode(), report.failure)


def _dataset_task(folder: Path, task: VistaTask) -> DatasetTask:
    items = [Item(page.name, a.id, a.kind) for page in task.pages for a in page.anchors if a.tier == "critical"]
    return DatasetTask(
        task.name, task.title, task.encode(), items, dataset.find_mockups(folder, task), find_materials(folder)
    )


def _read_result(definition: bytes, condition: str, data: bytes) -> Scored:
    from benchmark.vista.eval_result import read_eval_result

    return scored(read_eval_result(VistaTask.decode(definition), condition, data))


class VistaEvaluator:
    rules_version = RULES_VERSION

    def read_dataset(self, folder: Path) -> Dataset | None:
        tasks = {home: dataset.read_task(home) for home in dataset.find_task_folders(folder)}
        if not tasks:
            return None
        return Dataset(dataset.checksum(list(tasks.values())), [_dataset_task(*task) for task in tasks.items()])

    # The site loads this module in every process. Only workers should pay for importing Playwright and NumPy.
    def evaluate(self, request: EvaluationRequest) -> Scored:
        from benchmark.vista.evaluation import evaluate

        return scored(evaluate(request))

    def rescore(self, definition: bytes, read_evidence: Callable[[str], bytes]) -> Scored:
        from benchmark.vista.scoring import score

        return scored(score(VistaTask.decode(definition), Record.decode(read_evidence(RECORD_FILE))))


VISTA = Benchmark(
    key="vista",
    name="VISTA",
    summary="From a design to a working app, scored by whether each control is in its place and does its job.",
    credit="Guo, Yao, Zhou and Chen",
    paper_url="https://arxiv.org/abs/2605.26144",
    metrics=(
        Metric("score", "Score", "VISTA's own score: the mean of placement × behaviour over the critical anchors."),
        Metric("strict", "Strict", "The same mean, paying only for what a visitor with a mouse and keyboard gets."),
        Metric("localization", "L", "Placement: how close each control is to where the design has it."),
        Metric("behavior", "B", "Behaviour: whether each control responds when it is used."),
    ),
    conditions={
        "c4": "Mockups and structure, any stack",
        "c3": "Mockups, structure and a scaffold",
        "c2": "Mockups",
        "c1": "Mockups and a prescribed stack",
        "c0": "Text only",
    },
    evaluator=VistaEvaluator(),
    worker_modules=("benchmark.vista.evaluation",),
    layout=run_folders.layout(_read_result),
    figure_columns={metric: FigureColumn("c4", metric) for metric in ("score", "localization", "behavior")},
)
