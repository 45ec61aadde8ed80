"""The pages, files and links in a Canvas course's modules, which a plan may give as reading."""

from datetime import datetime
from urllib.parse import quote

from services.core.reach import Terms
from services.core.snapshots import CoursePage
from services.events import texts
from services.lms.canvas import replies
from services.lms.canvas.client import CanvasClient, Resource
from services.lms.canvas.contents import VIEW_CONTENT, Contents
from services.lms.canvas.state import KEPT_FOR, CourseState, PageContents

PAGES = Resource("pages", VIEW_CONTENT)
PAGE = "Page"
MATERIAL = frozenset({PAGE, "File", "ExternalUrl"})


def read_pages(client: CanvasClient, contents: Contents, state: CourseState, now: datetime) -> None:
    """Read the modules' pages: daily, and when one is added."""
    wanted = {
        it.page_url
        for module in contents.modules
        for it in module.items or ()
        if it.page_url and it.published
    }
    if not wanted or (
        state.pages_read_at and now - state.pages_read_at < KEPT_FOR and wanted <= state.pages.keys()
    ):
        return
    state.problems.pop(PAGES.name, None)
    found = state.pages
    with state.if_allowed(PAGES, "Until then plans give none as reading."):
        found = {
            page.url: PageContents(
                text=texts.one_line(texts.shown_text(page.body)) or "",
                is_for_all=page.visible_to_everyone and not page.only_visible_to_overrides,
                opens_at=page.unlock_at,
                closes_at=page.lock_at,
            )
            for page in client.get_all(replies.Page, PAGES, f"{contents.path}/pages", {"include[]": "body"})
        }
    state.pages = {key: found.get(key) or PageContents() for key in wanted}
    state.pages_read_at = now


def list_material(contents: Contents, state: CourseState, now: datetime) -> tuple[CoursePage, ...]:
    address, listed = f"{contents.site}/courses/{contents.course.id}", []
    for module in contents.modules:
        is_open = contents.is_open and module.published and not Terms(module.unlock_at).forbids(now, 0)
        for item, has_requirements in module.gated_items():
            if item.type not in MATERIAL or not item.name:
                continue
            page = PageContents(is_for_all=True)
            url = f"{address}/modules/items/{item.id}"
            if item.type == PAGE:
                page = state.pages.get(item.page_url or "") or PageContents()
                url = f"{address}/pages/{quote(item.page_url or '', safe='%')}"
            is_shown = page.is_for_all and not Terms(page.opens_at, page.closes_at).forbids(now, 0)
            visible = is_open and item.published and is_shown
            listed.append(CoursePage(_key(item), item.name, url, page.text, visible, has_requirements))
    return tuple(listed)


def gated_material(contents: Contents) -> dict[str, list[str]]:
    """Find the material behind a module's requirements, each with the quizzes that come after it there.

    A student who has taken one of those has got past it.
    """
    quiz_of = {
        ("Quiz", quiz.classic.id) if quiz.classic else ("Assignment", key): key
        for key, quiz in contents.quizzes.items()
    }
    gated: dict[str, list[str]] = {}
    for module in contents.modules:
        so_far: list[list[str]] = []
        for item, has_requirements in module.gated_items():
            if item.type in MATERIAL and has_requirements:
                so_far.append(gated.setdefault(_key(item), []))
            elif quiz := quiz_of.get((item.type, item.content_id or "")):
                for later_quizzes in so_far:
                    later_quizzes.append(quiz)
    return gated


def _key(item: replies.ModuleItem) -> str:
    return f"module-item-{item.id}"
