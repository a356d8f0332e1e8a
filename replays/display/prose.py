"""Markdown from a log. It can hold no HTML and load no image."""

import re

import nh3
from markdown_it import MarkdownIt

from replays.display.code import highlight, split_lines

TAGS = {
    *("p", "br", "hr", "blockquote", "ul", "ol", "li", "a", "strong", "em", "s", "code", "pre", "b"),
    *("h3", "h4", "table", "thead", "tbody", "tr", "th", "td"),
}


def _fence(code: str, language: str, attributes: str) -> str:
    return "\n".join(highlight(split_lines(code), language))


PARSER = MarkdownIt("js-default", {"highlight": _fence, "breaks": True, "maxNesting": 20}).disable("image")
CLEANER = nh3.Cleaner(
    tags=TAGS,
    attributes={"a": {"href"}, "b": {"class"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="nofollow noopener noreferrer ugc",
    # A link to one of the agent's files would lead to a page of this site.
    attribute_filter=lambda tag, name, value: (
        value if name != "href" or re.match(r"https?://|mailto:", value) else None
    ),
)


def markdown(text: str) -> str:
    # The log's headings rank below the page's own.
    html = re.sub(r"<(/?)h([1-6])>", lambda tag: f"<{tag[1]}h{3 if tag[2] < '3' else 4}>", PARSER.render(text))
    return f'<div class="markdown">{CLEANER.clean(html)}</div>'
