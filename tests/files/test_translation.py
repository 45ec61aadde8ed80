"""The readers' errors are worded in the teacher's language."""

import pytest

from services.core.errors import InputError
from services.core.language import in_language
from services.files.kinds import read_kind


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "from,to,kind\na,b,5%(x)s",
            "f.csv, Zeile 2, Spalte „kind“: '5%(x)s' ist keiner dieser Werte: prerequisite, related, none.",
        ),
        ("from\na", "f.csv, Zeile 1: In der Kopfzeile fehlt die Spalte 'to'."),
        ("other\na", "f.csv, Zeile 1: In der Kopfzeile fehlen die Spalten 'from', 'to'."),
    ],
)
def test_an_error_is_translated_and_keeps_the_files_own_text(tmp_path, text, expected):
    (path := tmp_path / "f.csv").write_text(text)
    with in_language("de"), pytest.raises(InputError) as refusal:
        read_kind("links", path)
    assert str(refusal.value) == expected
