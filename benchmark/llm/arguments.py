"""Types for the command-line arguments of whatever calls a model."""

import math

from benchmark.llm.options import Price


def count(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def dollars(text: str) -> float:
    if not 0 <= (number := float(text.strip().removeprefix("$"))) < math.inf:
        raise ValueError(text)
    return number


def price(text: str) -> Price:
    return Price(*map(dollars, text.split(",")))
