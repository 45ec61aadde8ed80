"""Concept maps that institutions already have. A hierarchy says what is related, and not what comes first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from services.core.errors import InputError
from services.core.language import _
from services.core.readings import LearningOutcome
from services.core.uploads import LinkKind, Named, Upload
from services.events import texts
from services.events.values import dig, identifier, label, listed, parse_json
from services.files import cells
from services.files.file_types import check_size
from services.files.left_out import left_out
from services.files.table import Table, read_table

MAX_CASE_BYTES = 64 * 2**20
CASE_LINKS: dict[str, LinkKind] = {
    "isChildOf": "related",
    "isPartOf": "related",
    "isPeerOf": "related",
    "isRelatedTo": "related",
    "precedes": "prerequisite",
}
EXPORTED_GUID = "canvas_outcome:"  # Canvas writes this and the id where an outcome has no vendor_guid


def read_case(path: Path) -> Upload:
    check_size(path, limit=MAX_CASE_BYTES)
    try:
        package = parse_json(path.read_text(encoding="utf-8-sig").encode())
    except UnicodeDecodeError:
        problem = _("%(file)s is not UTF-8 text; export it again, or save it as UTF-8.", file=path.name)
        raise InputError(problem) from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    if not dig(package, "CFDocument"):
        raise InputError(_("%(file)s is not a CASE package: it has no CFDocument.", file=path.name))
    items = listed(package.get("CFItems"))
    codes = [identifier(dig(item, "humanCodingScheme")) for item in items]
    # Staff write question maps with the codes, so those are the ids wherever they are unique.
    repeated = {code for code, count in Counter(codes).items() if count > 1}
    concepts: dict[str | None, Named] = {}
    descriptions = {}
    for position, (item, code) in enumerate(zip(items, codes, strict=True), start=1):
        if not (key := identifier(dig(item, "identifier"))):
            raise InputError(
                _(
                    "%(file)s: item %(position)s of CFItems has no identifier.",
                    file=path.name,
                    position=position,
                )
            )
        name = label(item.get("abbreviatedStatement")) or label(item.get("fullStatement"))
        concepts[key] = Named(code if code and code not in repeated else key, name)
        if statement := texts.sent_text(item.get("fullStatement")):
            descriptions[concepts[key].id] = statement
    links: dict[tuple[str, str], LinkKind] = {}
    for association in listed(package.get("CFAssociations")):
        kind = CASE_LINKS.get(str(dig(association, "associationType")))
        origin, destination = (
            concepts.get(identifier(dig(association, end, "identifier")))
            for end in ("originNodeURI", "destinationNodeURI")
        )
        if kind and origin and destination and links.get((origin.id, destination.id)) != "prerequisite":
            links[origin.id, destination.id] = kind
    return Upload(
        rows=len(items), concepts=list(concepts.values()), concept_descriptions=descriptions, links=links
    )


def read_moodle_competencies(path: Path) -> Upload:
    first = dict(enumerate(("parent id number", "id number", "short name", "description")))
    columns = {14: first | {10: "related", 12: "is framework"}, 12: first | {10: "is framework"}}

    def by_position(header: list[str]) -> list[str]:  # the headings are in the site's language
        names = columns.get(min(sum(map(bool, header)), 14), {})
        return [names.get(position, "") for position in range(len(header))]

    table = read_table(path, ("id number", "short name", "is framework"), rename=by_position)
    rows = zip(
        table.required("id number", cells.identifier),
        table.optional("short name", cells.name),
        table.optional("parent id number", cells.identifier),
        table.optional("related", str),
        table.optional("is framework", cells.boolean),
        strict=True,
    )
    concepts, pairs = [], []
    for concept, name, parent, related, is_framework in rows:
        if not is_framework:
            concepts.append(Named(concept, name))
            others = [other.strip().replace("%2C", ",") for other in (related or "").split(",")]
            pairs += [(concept, other) for other in (parent or "", *others)]
    return table.export(
        concepts=concepts,
        concept_descriptions=_descriptions(table, "id number", concepts),
        links=related_links(concepts, pairs),
    )


def read_canvas_outcomes(path: Path) -> Upload:
    table = read_table(path, ("vendor_guid", "object_type", "title"), open_ended="ratings")
    rows = zip(
        table.required("vendor_guid", cells.identifier),
        table.required("object_type", cells.choice({"outcome": "outcome", "group": "group"})),
        table.required("title", cells.name),
        table.optional("parent_guids", str),
        table.optional("workflow_state", str.lower),
        table.optional("canvas_id", cells.identifier),
        strict=True,
    )
    concepts, pairs, outcomes, deleted = [], [], [], []
    for guid, kind, title, parents, state, canvas_id in rows:
        if state == "deleted":
            deleted.append(title)
            continue
        concept = guid.removeprefix(EXPORTED_GUID)
        concepts.append(Named(concept, title))
        pairs += [(concept, parent) for parent in (parents or "").split()]
        if canvas_id and kind == "outcome":
            outcomes.append(LearningOutcome(canvas_id, concept, title))
    table.left_out += left_out(_("It is deleted in Canvas"), deleted)
    return table.export(
        concepts=concepts,
        concept_descriptions=_descriptions(table, "vendor_guid", concepts),
        links=related_links(concepts, pairs),
        outcomes=outcomes,
    )


def _descriptions(table: Table, id_column: str, concepts: Sequence[Named]) -> dict[str, str]:
    known = {concept.id for concept in concepts}
    ids = (each.removeprefix(EXPORTED_GUID) for each in table.required(id_column, cells.identifier))
    described = zip(ids, table.free_text("description", texts.sent_text), strict=True)
    return {concept: text for concept, text in described if text and concept in known}


def related_links(
    concepts: Sequence[Named], pairs: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], LinkKind]:
    """Link the pairs as related, leaving out the framework itself and anything else outside the file."""
    known = {concept.id for concept in concepts}
    return {(min(pair), max(pair)): "related" for pair in pairs if known.issuperset(pair)}
