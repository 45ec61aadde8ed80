"""Damage small files at random, and check that each reader reads them or refuses them with a cause.

    python -m benchmarks.fuzz_files --inputs 100000 --seed 1

Each input depends only on the seed and its number, so `--first N --inputs 1` makes one again.
"""

import argparse
import csv
import io
import math
import re
import shutil
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from random import Random

from openpyxl import Workbook

from services.core.errors import InputError
from services.events.values import UNSTORABLE
from services.files.attributes import read_attributes
from services.files.catalogue import FILE_KINDS
from services.files.choices import ChoiceNeededError, Choices
from services.files.reading import read_file
from services.files.statement_export import read_export
from services.flows.students.answer_logs import read_log
from tests.content.test_lms_files import BANK, GRADES
from tests.files import test_answer_logs, test_exports, test_tables

MAX_CPU_SECONDS = 5
CASE = """{"CFDocument": {"title": "T"}, "CFItems": [{"identifier": "a", "humanCodingScheme": "A.1",
"fullStatement": "Add"}, {"identifier": "b", "abbreviatedStatement": "Take"}], "CFAssociations": [{
"associationType": "precedes", "originNodeURI": {"identifier": "a"},
"destinationNodeURI": {"identifier": "b"}}]}"""
STATEMENT = '{"actor": {"mbox": "mailto:a@b.test"}, "verb": {"id": "v"}, "result": {"score": {"raw": 1.5}}}'
SAMPLES = [
    *((kind, text) for kind, texts in test_tables.SAMPLES.items() for text in texts),
    *(("answer log", text) for text in test_answer_logs.FORMS.values()),
    ("answer log", "Anon Student Id,Time,Problem Name,Step Name,Outcome,KC (A),KC (A)\n7,1,p,s,CORRECT,a,b"),
    ("answer log", "uid,concepts,responses,timestamps,selectmasks\n7,4,1,1000,1"),
    ("answer log", "2\n4,4\n0,1\n1\n5\n1\n"),
    ("attributes", "student,gender,age\n7,f,20\n8,M,"),
    (
        "assessments",
        "assessment,name,url,opens,due,closes,attempts,visible\n1,A,https://a.test,2025-01-13,,0,2,no",
    ),
    ("roster", "student,alias,section\nIda Oak,ida@lms.test,A\n8,,B"),
    ("moodle-questions", BANK),
    ("moodle-grades", GRADES),
    ("moodle-log", test_exports.LOG),
    ("moodle-gradebook", test_exports.MOODLE_GRADEBOOK),
    (
        "moodle-competencies",
        "a,b,c,d,e,f,g,h,i,j,k,l,m,n\n,F,All,,,,,,,,,,1,\n,A,Add,Sums,,,,,,,B,,,\nA,B,Take",
    ),
    ("canvas-gradebook", test_exports.CANVAS_GRADEBOOK),
    ("canvas-quiz", test_exports.CLASSIC_QUIZ),
    ("canvas-quiz", test_exports.NEW_QUIZ),
    (
        "canvas-outcomes",
        "vendor_guid,object_type,title,parent_guids,ratings\ng,group,G,\na,outcome,A,g,3,Good",
    ),
    ("case", CASE),
    ("statements", f"{STATEMENT}\n{STATEMENT}\n"),
    ("statements", f'{{"statements": [\n{STATEMENT},\n{STATEMENT}\n], "more": ""}}'),
]
ODD_TEXTS = [
    *"""- 0 -1 -0 1e999 1e-999 nan inf ² ٣ １２ ½ 7.0 1,234 . , % #N/A =1+1 null [] {} true ``` 0000-00-00
    9999-12-31T23:59:59-23:59 0001-01-01T00:00+23:59 2025-02-30 2025-03-30T02:30 24:00 31/31/31 202503311405
    1:1:1:1 2025-W01-1 12:00+99:99 <![x[ &#0; &#xD800; <a> %(x)s %s \\ud800 \\u0000
    İ ß 😀 a@B Total""".split(),  # noqa: RUF001, SIM905
    *("", " ", '"', "\0", "\n", "\r", "\t", "\ufeff", "\u200b", "\u2028", "\x85", "Ida Oak", "Oak, Ida"),
]
LENGTHS = (2, 30, 600, 5000, 50_000)
TOKEN = re.compile(r"\w+|\W")
CELL = re.compile(r'[^,;\t\n"<>]+')


class TooSlow(BaseException):
    """Not an Exception, so that no reader takes it for a damaged file."""


def damage_text(text: str, random: Random) -> str:
    lines = text.split("\n")
    line, other = random.randrange(len(lines)), random.randrange(len(lines))
    spans = [found.span() for found in random.choice((TOKEN, CELL, CELL)).finditer(text[:20_000])] or [(0, 0)]
    (start, end), (other_start, other_end) = random.choice(spans), random.choice(spans)
    match random.randrange(10):
        case 0:
            del lines[line]
        case 1:
            lines.insert(other, lines[line])
        case 2:
            lines.insert(other, random.choice(random.choice(SAMPLES)[1].split("\n")))
        case 3:
            return text[:start]
        case 4:
            return text[:start] + text[other_start:other_end] + text[end:]
        case 5:
            piece = random.choice((text[start : end + 1][:9], random.choice(ODD_TEXTS)[:9], "9", "1 "))
            return text[:start] + piece * random.choice(LENGTHS) + text[start:]
        case 6:
            return text[:start] + random.choice(ODD_TEXTS) + text[start:]
        case _:
            return text[:start] + random.choice(ODD_TEXTS) + text[end:]
    return "\n".join(lines)


def damage_bytes(data: bytes, random: Random) -> bytes:
    place = random.randrange(len(data) + 1)
    return data[:place] + random.randbytes(random.randrange(4)) + data[place + random.randrange(4) :]


def as_workbook(text: str, random: Random) -> bytes:
    """Save a table as xlsx, perhaps with damage to the XML of one part."""
    workbook = Workbook()
    for row in csv.reader(re.sub("[\0-\b\v-\x1f]", "", text[:5000]).splitlines()):
        workbook.active.append([int(cell) if re.fullmatch("[0-9]{1,18}", cell) else cell for cell in row])
    workbook.save(whole := io.BytesIO())
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(data := io.BytesIO(), "w") as new:
        damaged = random.choice([*old.namelist(), *["xl/worksheets/sheet1.xml"] * 8, *[None] * 8])
        for name in old.namelist():
            part = re.sub(
                r"\d{4}-\S{15}Z", "2025-01-01T00:00:00Z", old.read(name).decode()
            )  # when it was saved
            new.writestr(zipfile.ZipInfo(name), damage_text(part, random) if name == damaged else part)
    return data.getvalue()


def make_input(random: Random) -> tuple[str | None, bytes]:
    kind, text = random.choice(SAMPLES)
    for _ in range(random.choice((1, 1, 1, 2, 2, 4))):
        text = damage_text(text, random)
    chance = random.random()
    data = as_workbook(text, random) if chance < 0.04 else text.encode("utf-16" if chance > 0.99 else "utf-8")
    if random.random() < 0.1:
        data = damage_bytes(data, random)
    return random.choice([None, *FILE_KINDS, "answer log"]) if random.random() < 0.15 else kind, data


def read(path: Path, kind: str | None, random: Random) -> object:
    """Read as a person would, who answers each question that is asked."""
    if kind == "answer log":
        return read_log(path)
    if kind == "statements":  # they are stored as JSON, which can hold any text
        with path.open("rb") as file:
            return len(list(read_export(path, file, skip=0)))
    if kind == "attributes":
        return read_attributes(path).values
    course, answers = random.choice((test_exports.MOODLE, test_exports.NEW_COURSE)), {}
    typed = {"quiz": "1", "questions": "11,12", "out_of": random.choice(("20", "1,2"))}
    while True:
        try:
            return read_file(path, kind, Choices.from_texts(answers), course)
        except ChoiceNeededError as asked:
            if asked.option in answers:
                raise
            check_storable([asked.question, asked.answers])
            answers[asked.option] = (
                random.choice(asked.answers).value if asked.answers else typed[asked.option]
            )
            kind = answers.get("kind", kind)


def check_storable(value: object) -> None:
    """Fail on what PostgreSQL or JSON would refuse later."""
    if isinstance(value, str):
        assert not UNSTORABLE.search(value), f"unstorable text {value[:40]!r}"
    elif isinstance(value, float):
        assert math.isfinite(value), "a number that is not finite"
    elif isinstance(value, Mapping):
        check_storable(list(value.items()))
    elif isinstance(value, list | tuple | set | frozenset):
        for each in value:
            check_storable(each)
    elif is_dataclass(value):
        check_storable(vars(value))


def outcome(attempt: Callable[[], object]) -> str:
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS)
    try:
        check_storable(attempt())
    except InputError as refusal:
        check_storable(message := str(refusal))
        assert "input.csv" in message, f"the refusal does not name the file: {message[:80]}"
        assert len(message) < 2000, "the refusal is too long to read"
        return "refused"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return "read"


def _stop(*_signal: object) -> None:
    raise TooSlow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="The number of the first input.")
    parser.add_argument("--minutes", type=float, default=math.inf, help="Stop after this long.")
    given = parser.parse_args()
    deadline = time.monotonic() + 60 * given.minutes
    signal.signal(signal.SIGVTALRM, _stop)
    folder = Path(tempfile.mkdtemp(prefix="fuzz-files-"))
    path, counts, faults = folder / "input.csv", Counter[str](), set()
    for number in range(given.first, given.first + given.inputs):
        if time.monotonic() > deadline:
            break
        random = Random(f"{given.seed} {number}")
        kind, data = make_input(random)
        path.write_bytes(data)
        try:
            counts[outcome(partial(read, path, kind, random))] += 1
        except (Exception, TooSlow) as error:
            counts["hung" if isinstance(error, TooSlow) else "crashed"] += 1
            ours = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "services" in frame.filename
            ]
            place = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}" if ours else f"the result of {kind}"
            if (type(error), place) not in faults:
                faults.add((type(error), place))
                print(
                    f"{path.rename(folder / f'{number}.csv')} as {kind}: {error!r:.150} at {place}",
                    flush=True,
                )
    results = ", ".join(f"{counts[name]:,} {name}" for name in ("read", "refused", "crashed", "hung"))
    print(f"{counts.total():,} inputs in {time.process_time():.0f} CPU seconds: {results}")
    if faults:
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
