"""Benchmarks with result pages of their own. One without them still has its board, charts and comparisons."""

from leaderboard.frontalk.pages import FronTalkPages
from leaderboard.result_pages import ResultPages
from leaderboard.vista.pages import VistaPages

RESULT_PAGES: dict[str, ResultPages] = {"vista": VistaPages(), "frontalk": FronTalkPages()}
