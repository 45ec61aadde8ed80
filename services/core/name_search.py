"""Matching what a teacher types to a name, whatever its accents, apostrophes, case or word order."""

import re
import unicodedata

# Accents, once they are parted from their letters, and the many forms of the apostrophe.
_IGNORED = re.compile("[\u0300-\u036f'`\u2018\u2019\u02b9\u02bb\u02bc\u02be\u02bf]")
# Letters that Unicode does not build from a plain letter and an accent.
_PLAIN_LETTERS = {
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "ð": "d",
    "ħ": "h",
    "\u0131": "i",
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
}


def fold(text: str) -> str:
    """Write text in plain lower-case letters, so that O'Néill becomes oneill."""
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    if plain.isascii():
        return plain
    for letter, replacement in _PLAIN_LETTERS.items():
        plain = plain.replace(letter, replacement)
    return unicodedata.normalize("NFC", plain)


def search_words(typed: str) -> list[str]:
    """Split a search into the words that a name must all hold. Brackets are those round a namesake's id."""
    return re.sub("[,()]", " ", fold(typed)).split()
