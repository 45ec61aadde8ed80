"""Checks the catalogues against the source's messages. `make messages` runs this to update them."""

import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, Message, extract, frontend, pofile

from services.core.language import CATALOGUES, ENGLISH, list_languages, read_catalogue

ROOT = Path(__file__).parents[2]
TRANSLATED = [code for code in list_languages() if code != ENGLISH]
NOT_WORDS = re.compile(r"(<[^<>]+>|&\w+;|%\(\w+\)[sr])")  # a message's tags, entities and named values


def extract_messages() -> Catalog:
    """Find every message in the source, with the files that use it."""
    with (ROOT / "babel.cfg").open() as file:
        methods, options = frontend.parse_mapping_cfg(file)
    template = Catalog()
    for path, _line, message, _comments, _context in extract.extract_from_dir(
        ROOT, methods, options, directory_filter=_is_source
    ):
        template.add(message, locations=[(path, None)])
    return template


def _is_source(folder: str) -> bool:
    return Path(folder).relative_to(ROOT).parts[0] in ("services", "webhooks", "worker")


def forms_of(text: str | tuple[str, ...] | list[str] | None) -> list[str]:
    return [text or ""] if text is None or isinstance(text, str) else list(text)


def list_faults(template: Catalog, catalogue: Catalog) -> Iterator[str]:
    wanted, present = ({tuple(forms_of(it.id)): it for it in each if it.id} for each in (template, catalogue))
    for forms in wanted:
        if fault := _fault_in(present[forms], catalogue.num_plurals) if forms in present else "missing":
            yield f"{fault}: {forms[0]}"
    for forms in present.keys() - wanted.keys():
        yield f"obsolete: {forms[0]}"


def _fault_in(message: Message, plurals: int) -> str | None:
    english, translated = forms_of(message.id), forms_of(message.string)
    if not all(translated) or message.fuzzy:
        return "to translate"
    if len(translated) != (plurals if message.pluralizable else 1):
        return "wrong number of plural forms"
    for place, text in enumerate(translated):
        allowed = [english[-1]]
        if message.pluralizable and place == 0:  # a singular need not show its count
            allowed.append(english[-1].replace("%(count)s", ""))
        if _not_words(text) not in map(_not_words, allowed):
            return "other values or markup"
        if _loose_signs(text) - _loose_signs(english[-1]):
            return "a loose %, <, >, & or straight quotation mark"
    return None


def _not_words(text: str) -> list[str]:
    return sorted(NOT_WORDS.findall(text))


def _loose_signs(text: str) -> set[str]:
    """Find the signs that would break a message's formatting, or the HTML that it is put into."""
    return set(re.findall('[%<>&"]', NOT_WORDS.sub("", text).replace("%%", "")))


def update_catalogue(template: Catalog, code: str) -> Catalog:
    """Add the source's new messages, and drop those that have gone."""
    catalogue = read_catalogue(code)
    catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
    with (CATALOGUES / f"{code}.po").open("wb") as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)
    return catalogue


if __name__ == "__main__":
    messages = extract_messages()
    for language in TRANSLATED:
        faults = list(list_faults(messages, update_catalogue(messages, language)))
        print(f"{language}.po: {len(faults)} of {len(messages)} messages need work", *faults, sep="\n  ")
