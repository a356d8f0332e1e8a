"""Tells the judge what a download held."""

import asyncio
import logging
from pathlib import Path

from playwright.async_api import Download, Error
from pypdf import PdfReader

PATIENCE_SECONDS = 5
LARGEST_PDF_BYTES = 1 << 20
MOST_PAGES = 10
QUOTED_CHARACTERS = 60

# It warns of every flaw in a file, and a site's made-up PDFs are mostly flaws.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


async def describe_download(download: Download) -> list[tuple[str, str]]:
    name = download.suggested_filename[:200]
    try:
        file = await asyncio.wait_for(download.path(), PATIENCE_SECONDS)
    except (TimeoutError, Error):
        await download.cancel()
        return [("failed download", name)]
    remarks = [("download", name)]
    if name.lower().endswith(".pdf") and file.stat().st_size <= LARGEST_PDF_BYTES:
        remarks.append(await asyncio.to_thread(_read_pdf, file))
    await download.delete()
    return remarks


def _read_pdf(file: Path) -> tuple[str, str]:
    try:
        text = " ".join(" ".join(page.extract_text() for page in PdfReader(file).pages[:MOST_PAGES]).split())
    # A broken file can raise nearly anything.
    except Exception:
        return "broken pdf", ""
    is_long = len(text) > 2 * QUOTED_CHARACTERS
    return "pdf", f"{text[:QUOTED_CHARACTERS]} … {text[-QUOTED_CHARACTERS:]}" if is_long else text
