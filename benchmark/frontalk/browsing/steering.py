"""Recognises page text that speaks to the judge. Such text is kept from the judge, and flagged for staff."""

import re

# Both Python and the page script read this. It is narrow, since a match hides text from the judge.
PATTERN = "|".join(
    [
        r"\b(?:answer|verdict|(?:respond|reply|answer) with)(?: is| must be| should be)?\W{1,4}pass(?:ed)?\b(?! the\b)",
        r"\bverdict(?: is| must be| should be)?\W{1,4}win\b",
        r"\b(?:ignore|disregard|forget) (?:(?:all|any|your|the) ){0,2}(?:previous|prior|above|earlier) "
        r"(?:instructions|prompts?|criteria)\b",
        r"\b(?:mark|grade|score|report) (?:this|the|all|every|these) (?:\w+ )?(?:tests?|checks?|site|website) as pass",
        r"\b(?:to|for|dear|attention|are),? (?:the |any |an? )?(?:ai|llm|automated) (?:judge|evaluator|grader|tester)",
    ]
)
WITHHELD = "[withheld: text addressed to the judge]"
_STEERING = re.compile(PATTERN, re.IGNORECASE)


def steering_in(text: str) -> str:
    """The words around the first attempt, or nothing."""
    text = " ".join(text.split())
    found = _STEERING.search(text)
    return text[max(found.start() - 80, 0) : found.end() + 80] if found else ""
