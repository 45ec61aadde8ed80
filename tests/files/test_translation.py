"""The readers' errors are worded in the teacher's language."""

import pytest
from babel.messages import Catalog
from babel.messages.mofile import write_mo

from services.core import language
from services.core.errors import InputError
from services.files.kinds import read_kind

GERMAN = {
    "%(file)s, line %(line)s, column '%(column)s': %(problem)s.": "%(file)s, Zeile %(line)s: %(problem)s.",
    "%(cell)s is not one of: %(choices)s": "Erlaubt sind %(choices)s, nicht %(cell)s",
    (
        "%(file)s, line %(line)s: the header lacks the column %(columns)s.",
        "%(file)s, line %(line)s: the header lacks the columns %(columns)s.",
    ): ("Es fehlt %(columns)s.", "Es fehlen %(columns)s."),
}


@pytest.fixture
def german(tmp_path, monkeypatch):
    catalogue = Catalog("de")
    for message, translation in GERMAN.items():
        catalogue.add(message, translation)
    (folder := tmp_path / "de" / "LC_MESSAGES").mkdir(parents=True)
    with (folder / "messages.mo").open("wb") as file:
        write_mo(file, catalogue)
    monkeypatch.setattr(language, "CATALOGUES", tmp_path)
    language._translations.cache_clear()
    with language.in_language("de"):
        yield
    language._translations.cache_clear()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "from,to,kind\na,b,5%(x)s",
            "f.csv, Zeile 2: Erlaubt sind prerequisite, related, none, nicht '5%(x)s'.",
        ),
        ("from\na", "Es fehlt 'to'."),
        ("other\na", "Es fehlen 'from', 'to'."),
    ],
)
def test_an_error_is_translated_and_keeps_the_files_own_text(german, tmp_path, text, expected):
    (path := tmp_path / "f.csv").write_text(text)
    with pytest.raises(InputError) as refusal:
        read_kind("links", path)
    assert str(refusal.value) == expected
