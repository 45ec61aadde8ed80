"""Telling what sort of file this is from its first bytes, so that a refusal can name it."""

import re
import zipfile
from pathlib import Path
from typing import Literal

from services.core.errors import InputError, TooLargeError
from services.core.language import N_, _

FileType = Literal["text", "xml", "json", "xlsx"]

MAX_FILE_BYTES = 512 * 2**20  # unpacked, for a workbook
SAVE_AS_UTF8 = N_("save the file as CSV UTF-8 or xlsx (in Excel, File > Save As > CSV UTF-8)")

_ARCHIVE = N_("%(file)s is a compressed archive. Unpack it, and use the file that is inside.")
_DOCUMENT = N_("%(file)s is a word processor's document or a presentation. Use a CSV or xlsx file.")
_UNREADABLE = {
    rb"%PDF-": N_("%(file)s is a PDF. Download the same data as CSV or xlsx."),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|\0...ftyp(hei|avif|mif)": N_(
        "%(file)s is an image. Download the data that it shows as CSV or xlsx."
    ),
    rb"\xd0\xcf\x11\xe0": N_(
        "%(file)s is an old Excel workbook (.xls), another old Office file, or one with a password. "
        "Save it as xlsx or CSV UTF-8, with no password."
    ),
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ": _ARCHIVE,
    rb"\{\\rtf": _DOCUMENT,
    rb"PAR1\x15": N_("%(file)s is a Parquet file. Save it as CSV."),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html[\s>]|table[\s>])": N_(
        "%(file)s is a web page. Download the data as CSV or xlsx."
    ),
}
_OPEN_SPREADSHEET = N_("%(file)s is an OpenDocument spreadsheet (.ods). Save it as xlsx or CSV UTF-8.")
_ZIPPED = {  # by a part that each has
    "xl/workbook.bin": N_("%(file)s is a binary Excel workbook (.xlsb). Save it as xlsx or CSV UTF-8."),
    "Index/Document.iwa": N_("%(file)s is a Numbers or Pages file. Export it as xlsx or CSV."),
    "word/document.xml": _DOCUMENT,
    "ppt/presentation.xml": _DOCUMENT,
}
_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|quiz[\s>/])")
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')


def file_type(path: Path) -> FileType:
    """Say which of the types that we read this is. Any other is refused by its name."""
    check_size(path)
    with path.open("rb") as file:
        start = file.read(1024)
    for signature, refusal in _UNREADABLE.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(_(refusal, file=path.name))
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        if zipped := _refusal_of_zip(path, start):
            raise InputError(_(zipped, file=path.name))
        return "xlsx"
    if start.startswith((b"\xff\xfe<\0", b"\xfe\xff\0<")):  # XML states its own encoding
        return "xml"
    text = start.decode("utf-8-sig", "replace")
    return "xml" if _XML.match(text) else "json" if _JSON.match(text) else "text"


def _refusal_of_zip(path: Path, start: bytes) -> str | None:
    try:
        with zipfile.ZipFile(path) as archive:
            parts = set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return N_("%(file)s is a damaged or incomplete workbook or zip file. Download or save it again.")
    if "content.xml" in parts:  # its first part states its type
        is_text = b"opendocument.text" in start or b"opendocument.presentation" in start
        return _DOCUMENT if is_text else _OPEN_SPREADSHEET
    if found := next((part for part in _ZIPPED if part in parts), None):
        return _ZIPPED[found]
    return None if "[Content_Types].xml" in parts else _ARCHIVE


def check_size(path: Path, size: int | None = None, limit: int = MAX_FILE_BYTES) -> None:
    if (size or path.stat().st_size) > limit:
        raise TooLargeError(
            _("%(file)s is over the limit of %(size)s MiB; split it.", file=path.name, size=limit // 2**20)
        )


def not_utf8(path: Path) -> InputError:
    return InputError(_("%(file)s is not UTF-8 text; %(advice)s.", file=path.name, advice=_(SAVE_AS_UTF8)))
