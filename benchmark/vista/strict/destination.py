"""Tells which of the task's pages an address or a view is."""

from urllib.parse import parse_qsl, urlsplit

from benchmark.vista.record import Record, View
from benchmark.vista.words import route, share, similarity

# Two instances of a detail page are built alike; a "not found" page at the same kind of address is not.
SAME_SHAPE = 0.6
SAME_WORDS = 0.8


class Atlas:
    def __init__(self, record: Record) -> None:
        self.views = {page.name: page.view for page in record.pages if page.view and not page.problem}
        self.views |= {name: view for name, view in record.other_pages.items() if view.status < 400}
        self._routes = {name: _split(view.url) for name, view in self.views.items()}
        self._listed = {name: _split(url) for name, url in record.addresses.items() if name in self.views}
        self._origins = {urlsplit(view.url).netloc for view in self.views.values()}
        has_login = any(page.visitor == "signed in" and page.view for page in record.pages)
        self.for_strangers = {page.name for page in record.pages if has_login and page.visitor == "signed out"}
        self._known: dict[str, tuple[set[str], bool]] = {}

    def is_outside(self, url: str) -> bool:
        return urlsplit(url).netloc not in self._origins

    def pages_like(self, url: str) -> set[str]:
        """By the address alone."""
        return self._by_address(url)[0]

    def pages_showing(self, view: View) -> set[str]:
        if view.status >= 400 or not view.words:
            return set()
        names, is_exact = self._by_address(view.url)
        if not is_exact:
            shape = set(view.shape.split())
            names = {name for name in names if share(set(self.views[name].shape.split()), shape) >= SAME_SHAPE}
        likeness = {name: similarity(view.words, known.words) for name, known in self.views.items()}
        closest = max(likeness.values(), default=0)
        # A dialog or a tab can be a page of the design while the address stays that of the page behind it.
        if closest >= SAME_WORDS and closest > max((likeness[name] for name in names), default=0):
            return names | {name for name, value in likeness.items() if value == closest}
        if not names and not self.is_outside(view.url):
            shapes = {name: similarity(view.shape, known.shape) for name, known in self.views.items()}
            alike = {name for name, value in shapes.items() if value >= 0.95 and likeness[name] >= 0.5}
            return alike if len(alike) == 1 else set()
        return names

    def _by_address(self, url: str) -> tuple[set[str], bool]:
        if url not in self._known:
            self._known[url] = (set(), False) if self.is_outside(url) or url.endswith("#") else self._match(url)
        return self._known[url]

    def _match(self, url: str) -> tuple[set[str], bool]:
        segments, query = _split(url)
        routes = (*self._listed.items(), *self._routes.items())
        same_path = {name: known for name, (path, known) in routes if path == segments}
        is_exact = bool(same_path)
        candidates = same_path or {
            name: known for name, (path, known) in self._routes.items() if _is_instance(segments, path)
        }
        # The same detail page can be served inside another shell: /dashboard/jobs/3 for /jobs/1.
        candidates = candidates or {
            name: known
            for name, (path, known) in self._routes.items()
            if len(path) > 1 and (segments[-len(path) :] == path or _is_instance(segments[-len(path) :], path))
        }
        # Among pages at one path, the query decides: most shared parameters, then fewest missing ones.
        fits = {
            name: (len(known & query), -len(dict(known).keys() - dict(query).keys()))
            for name, known in candidates.items()
        }
        best = max(fits.values(), default=None)
        return {name for name, fit in fits.items() if fit == best}, is_exact


def _split(url: str) -> tuple[list[str], set[tuple[str, str]]]:
    path, query = route(url)
    return path.split("/")[1:], set(parse_qsl(query))


def _is_instance(segments: list[str], known: list[str]) -> bool:
    """`/posts/7` is an instance of `/posts/1`, and `/trail-2` of `/trail-1`."""
    if len(segments) != len(known):
        return False
    differing = [index for index, pair in enumerate(zip(segments, known, strict=True)) if pair[0] != pair[1]]
    if segments[0] != known[0]:
        return len(differing) == 1 and segments[0].rstrip("0123456789") == known[0].rstrip("0123456789")
    return len(differing) == 1 or all(known[index].isdigit() and segments[index].isdigit() for index in differing)
