"""Every relative link in the manual leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]


@cache
def render(page):
    return BeautifulSoup(MarkdownIt().enable("table").render(page.read_text("utf-8")), "html.parser")


def anchors(page):
    """Name the headings as GitHub does, which numbers those that repeat."""
    seen = Counter()
    for heading in render(page).select("h1, h2, h3, h4, h5, h6"):
        name = re.sub(r"[^\w\- ]", "", heading.text.lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def broken_links(page):
    for element in render(page).select("a[href], img[src]"):
        link = element.get("href") or element["src"]
        parts = urlsplit(link)
        if parts.scheme or parts.netloc:
            continue
        target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
        if not target.exists() or (parts.fragment and unquote(parts.fragment) not in anchors(target)):
            yield link


def test_every_link_in_the_manual_resolves():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
    assert [f"{page.relative_to(ROOT)}: {link}" for page in pages for link in broken_links(page)] == []


def test_a_missing_file_picture_or_heading_is_found(tmp_path):
    (tmp_path / "other.md").write_text("# A course's `id`\n## Twice\n## Twice\n```\n# In code\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Here\n[a](#here) [b](other.md#a-courses-id) [c](other.md#twice-1) [d](https://example.edu/#x)\n"
        "`[e](code.md)` [f](gone.md) ![g](gone.png) [h](#gone) [i](other.md#in-code)\n"
    )
    assert list(broken_links(page)) == ["gone.md", "gone.png", "#gone", "other.md#in-code"]
