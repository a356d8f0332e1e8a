"""Compares a first-time visit to a submission's site with the recorded visit to the reference site."""

from typing import NamedTuple

from benchmark.frontalk.judge import pictures, prompts
from benchmark.frontalk.judge.actions import Action, Unusable, sole_object
from benchmark.frontalk.judge.transcript import Shown, Transcript
from benchmark.frontalk.references import ReferenceVisit
from benchmark.frontalk.report import Comparison
from benchmark.llm.client import Model
from benchmark.llm.faults import ModelFault
from benchmark.llm.messages import Part, image_part, text_part

SCORES = {"win": 1.0, "tie": 0.5, "lose": 0.0}
TRIES = 3
MAX_TOKENS = 6000
# A page can list hundreds of elements at every step.
LONGEST_MESSAGE = 4000
SPEAKERS = {"user": "Browser", "assistant": "Visitor"}


class Record(NamedTuple):
    text: bytes
    # Empty if the visit has no screenshots.
    sheet: bytes


RECORD_FILES = ("record.txt", "sheet.jpg")


def record_of_reference(visit: ReferenceVisit) -> Record:
    return _record(visit.messages, visit.screenshots)


def record_of_visit(transcript: Transcript) -> Record:
    """Worded like the recorded references, so that the form of a record gives neither side away."""
    shown = [transcript.first, *(each.result for each in transcript.exchanges if each.result)]
    messages = []
    for seen, each in zip(shown, transcript.exchanges, strict=False):
        said = f"Thought: {each.action.thought}\n\nAction: {_worded(each.action)}" if each.action else each.reply.text
        messages += [("user", seen.words), ("assistant", said)]
    return _record(messages, {step: transcript.images[seen.image] for step, seen in enumerate(shown, 1) if seen.image})


async def compare(
    model: Model, purpose: str, ours: Record, reference: Record, ours_first: bool
) -> tuple[Comparison, dict[str, bytes]]:
    """Also gives the log and its images."""
    opening = [text_part(f"What both sites are for: {purpose}")]
    for name, record in zip("AB", (ours, reference) if ours_first else (reference, ours), strict=True):
        opening += _parts(name, record)
    transcript = Transcript(prompts.COMPARER, opening, Shown("Now compare the two."))
    for _ in range(TRIES):
        exchange = await transcript.ask(model, MAX_TOKENS)
        try:
            fields = sole_object(exchange.reply.text, "verdict")
            if fields["verdict"] not in SCORES:
                raise Unusable("The verdict must be win, tie or lose.")
        except Unusable as problem:
            exchange.result = Shown(f"That reply could not be read. {problem}", is_refusal=True)
        else:
            score = SCORES[fields["verdict"]]
            reason = str(fields.get("comparison", ""))
            comparison = Comparison(score if ours_first else 1 - score, reason, usage=transcript.usage)
            return comparison, transcript.files(model.options.name)
    raise ModelFault(f"{model.options.name} gave no readable comparison in {TRIES} tries.")


def _worded(action: Action) -> str:
    target = "WINDOW" if action.element is None and action.action == "scroll" else action.element
    detail = action.text or action.direction or ", ".join(action.files or ())
    words = action.action.title().replace("_", "") + ("" if target is None else f" {target}")
    return f"{words}; {detail}" if detail else words


def _record(messages: list[tuple[str, str]], screenshots: dict[int, bytes]) -> Record:
    text = "\n\n".join(f"{SPEAKERS.get(role, role)}: {words[:LONGEST_MESSAGE]}" for role, words in messages)
    return Record(text.encode(), pictures.contact_sheet(screenshots) if screenshots else b"")


def _parts(name: str, record: Record) -> list[Part]:
    # No page can close the record that quotes it.
    text = record.text.decode().replace("</visit", "< /visit")
    told = text_part(f'<visit site="{name}">\n{text}\n</visit>')
    return [told, text_part(f"The screenshots of site {name}:"), image_part(record.sheet)] if record.sheet else [told]
