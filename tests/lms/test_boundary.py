"""Only an LMS's own folder, senders' dialects and file formats may ask which LMS a source is."""

import ast
import re
from pathlib import Path

import pytest

from services.lms import VENDORS
from services.lms.plain import PlainVendor

ROOT = Path(__file__).parents[2]
KINDS = [kind for kind, vendor in VENDORS.items() if type(vendor) is not PlainVendor]
NAMES = {*KINDS, *(VENDORS[kind].name for kind in KINDS)}
ALLOWED = (
    "services/events/",
    "services/files/",
    "services/lms/__init__.py",
    *(f"services/lms/{kind}/" for kind in KINDS),
)
QUOTED = f"""["'](?:{"|".join(NAMES)})["']"""
TEXT_BRANCH = re.compile(rf"(?:=|<>|\bin|\bwhen|\blike)\s*[(\[]?\s*{QUOTED}", re.IGNORECASE)
VENDOR_PACKAGE = re.compile(rf"services\.lms\.(?:{'|'.join(KINDS)})\b")


def names_a_vendor(node):
    match node:
        case ast.Attribute(value=ast.Name(id="SourceKind"), attr=member):
            return member.lower() in KINDS
        case ast.Constant(value=value):
            return value in NAMES
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
            return any(map(names_a_vendor, items))
    return False


def is_vendor_branch(node):
    match node:
        case ast.Compare():
            return any(map(names_a_vendor, [node.left, *node.comparators]))
        case ast.MatchValue(value=value) | ast.Assign(value=ast.Tuple() | ast.List() | ast.Set() as value):
            return names_a_vendor(value)
        case ast.Dict(keys=keys):
            return any(map(names_a_vendor, keys))
        case ast.Constant(value=str(text)):  # SQL
            return bool(TEXT_BRANCH.search(text))
        case ast.ImportFrom(module=module, names=names):
            return any(VENDOR_PACKAGE.match(f"{module}.{each.name}") for each in names)
    return False


def branching_lines(text, suffix):
    if suffix == ".py":
        return sorted({node.lineno for node in ast.walk(ast.parse(text)) if is_vendor_branch(node)})
    return [number for number, line in enumerate(text.splitlines(), 1) if TEXT_BRANCH.search(line)]


@pytest.mark.parametrize("package", ["services", "webhooks", "worker"])
def test_no_other_code_branches_on_the_vendor(package):
    found = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in sorted((ROOT / package).rglob("*"))
        if path.suffix in (".py", ".html") and not path.relative_to(ROOT).as_posix().startswith(ALLOWED)
        for line in branching_lines(path.read_text(), path.suffix)
    ]
    assert found == [], "Ask services.lms.vendor_of(kind) instead."


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("source.kind is SourceKind.MOODLE", ".py"),
        ("kind not in (SourceKind.OPENEDX, other)", ".py"),
        ("kind == 'canvas'", ".py"),
        ("vendor.name == 'Open edX'", ".py"),
        ("LIMITS = {'moodle': 4096}", ".py"),
        ("WITH_INBOX = (SourceKind.MOODLE, SourceKind.CANVAS)", ".py"),
        ("match kind:\n    case SourceKind.CANVAS: pass", ".py"),
        ("""text("SELECT 1 WHERE kind = 'moodle'")""", ".py"),
        ("from services.lms.moodle import Moodle", ".py"),
        ("""{% if lms in ("moodle", "canvas") %}""", ".html"),
    ],
)
def test_each_form_of_branch_is_found(text, suffix):
    assert branching_lines(text, suffix)
