"""The paths at which a page of a given name is likely to be."""

import re
from functools import cache

GENERIC_ENDINGS = {"page", "screen", "view", "tab", "section", "area"}
# A page whose name matches the pattern is customarily at these paths.
CUSTOMARY = {
    r"(sign-?in|login)$": ("/login", "/signin", "/sign-in", "/log-in"),
    r"sign-?up|register": ("/register", "/signup", "/sign-up"),
    r"cart": ("/cart", "/basket"),
    r"check-?out": ("/checkout", "/check-out"),
    r"shop": ("/shop", "/store", "/products"),
    r"product": ("/product", "/products"),
    r"profile": ("/profile", "/account"),
    r"setting": ("/settings",),
    r"post": ("/post", "/posts"),
    r"author": ("/author", "/authors"),
    r"\btag": ("/tag", "/tags"),
    r"category": ("/category", "/categories"),
}


@cache
def likely_paths(page_name: str) -> tuple[str, ...]:
    """Longest first."""
    parts = re.findall(r"[^_\s]+", re.sub(r"^\d+", "", page_name.lower()))
    if len(parts) > 1 and parts[-1] in GENERIC_ENDINGS:
        parts.pop()
    slug = "-".join(parts)
    paths = {f"/{slug}", "/" + "/".join(parts)}
    paths.update(path for pattern, usual in CUSTOMARY.items() if re.search(pattern, slug) for path in usual)
    return tuple(sorted(paths - {"/"}, key=lambda path: (-len(path), path)))
