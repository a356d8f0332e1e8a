from benchmark.plugin import Benchmark, FigureColumn, Metric

FRONTALK = Benchmark(
    key="frontalk",
    name="FronTalk",
    summary="Ten-turn front-end dialogues, judged by a web agent that uses the finished site.",
    credit="Wu et al.",
    paper_url="https://arxiv.org/abs/2601.04203",
    metrics=(
        Metric("pr", "PR", "Pass rate: the percentage of all turns' tests that the final site passes.", ".1f"),
        Metric(
            "fr",
            "FR",
            "Forgetting rate: the percentage of earlier turns' passes that the final site has lost.",
            ".1f",
            higher_is_better=False,
        ),
        Metric("ux", "UX", "Usability: win rate against the reference sites, where 50 is level.", ".1f"),
    ),
    conditions={"textual": "Textual", "single-turn": "Single-turn", "visual": "Visual"},
    conditions_side_by_side=True,
    figure_columns={
        f"{prefix}_{metric}": FigureColumn(condition, metric, full_marks=100)
        for prefix, condition in (("single", "single-turn"), ("textual", "textual"), ("visual", "visual"))
        for metric in ("pr", "fr", "ux")
    },
)
