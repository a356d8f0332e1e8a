"""What an output folder remembers, so that a run can go on from it."""

from typing import Literal

from msgspec import Struct

from benchmark.llm.budget import Usage

# As in FronTalk's published runs.
USER_MODEL = "gpt-4o"
MAX_TOKENS = 10_000

Role = Literal["coder", "user", "critic"]


class Answer(Struct, frozen=True):
    text: str
    is_cut_off: bool = False
    # How many of the coder's earliest replies were left out to make the conversation fit.
    omitted_replies: int = 0


class Critique(Struct, frozen=True):
    is_met: bool
    reason: str


class TurnRecord(Struct):
    """Saved after every step that costs money."""

    # The user's request; then, where the coder may ask, its questions and the user's answers in turn.
    said: list[str] = []
    candidate: Answer | None = None
    # AceCoder's, by the turn whose request was checked.
    critiques: dict[int, Critique] = {}
    # What the user's message gained for the second try.
    feedback: str = ""
    reply: Answer | None = None


class Settings(Struct, frozen=True):
    """Whatever shapes the results. A folder holds the work of one such value."""

    setting: str
    acecoder: bool
    model: str
    effort: str
    user_model: str
    max_tokens: int
    prompts_version: int
    dataset_checksum: str

    @property
    def labels(self) -> list[str]:
        """Where it departs from the published runs, for the leaderboard row."""
        has_usual_user = self.user_model.rpartition("/")[2] in ("", USER_MODEL)
        labels = [] if has_usual_user else [f"user played by {self.user_model}"]
        return labels + ([] if self.max_tokens == MAX_TOKENS else [f"replies of up to {self.max_tokens:,} tokens"])


class DialogueSummary(Struct):
    turns: int = 0
    is_finished: bool = False
    usage: dict[Role, Usage] = {}
    warnings: list[str] = []


class RunSummary(Settings, frozen=True):
    """`run.json`."""

    harness: str
    harness_version: str
    anchorboard_version: str
    usage: Usage
    dialogues: dict[str, DialogueSummary]
    benchmark: str = "frontalk"
