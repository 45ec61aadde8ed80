"""Reading a course's map, and using the screen of concepts."""

from services.core.concept_map import Suggestions
from services.flows.content.suggestions import save_suggestions
from services.flows.course_settings import get_course
from services.flows.transaction import transaction
from services.store.content.syllabus import concepts_in_use
from services.store.database import snapshot
from tests.support.pages import Page, teacher_page


def concepts_of(service, course="2"):
    """Each question's concepts by name, with a question mark after those that are only suggested."""
    return {
        item["question"]: ", ".join(item["concepts"]) + "?" * item["suggested"]
        for item in service.items("questions", course=course)
    }


def material(course="2"):
    """Each concept's address, by name."""
    with snapshot() as db:
        return {
            name or key: url for key, (name, url) in concepts_in_use(db, get_course("lms", course)).items()
        }


def suggest(groups, course="2", **more):
    """Suggest a concept with each name, for the questions that it lists."""
    names = {f"suggested:{name}": name for name in groups}
    mapping = {str(question): [key] for key, name in names.items() for question in groups[name]}
    with transaction() as db:
        save_suggestions(db, get_course("lms", course), Suggestions(names, mapping, **more))


def concepts_page(service, course="2"):
    return Page.open(service.http, f"{teacher_page(service, course).url}setup/concepts")


def retype(page, field, **values):
    """Press Save, with other values in the rows of the concepts that have these names."""
    _, fields = page.form("Save names")
    typed = [values.get(name, own) for name, own in zip(fields["was_name"], fields[field], strict=True)]
    return page.press("Save names", **{field: typed})


def tick(page, *questions):
    """The values of these questions' boxes."""
    boxes = [box["value"] for box in page.soup.select("input[name=question]")]
    return [value for value in boxes if value.partition(":")[2] in map(str, questions)]
