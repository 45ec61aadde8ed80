"""Public answer logs as histories. The docs credit each publisher."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from services.core.learning import Answer, History, Link, Syllabus
from services.files.pykt import read_pykt_sequences


@dataclass(frozen=True)
class Dataset:
    histories: dict[str, History]  # by student
    syllabus: Syllabus
    names: dict[str, str]  # concept -> name
    test_students: frozenset[str] = frozenset()  # the published split, where there is one


def load_dbe_kt22(data_dir: Path) -> Dataset:
    """A university database course, under the publisher's question and concept ids."""
    folder = data_dir / "kt" / "dbe_kt22"
    names = dict(pd.read_csv(folder / "KCs.csv", dtype=str)[["id", "name"]].to_numpy())
    pairs = pd.read_csv(folder / "Question_KC_Relationships.csv", dtype=str)
    questions = {
        str(question): tuple(sorted(set(concepts)))
        for question, concepts in pairs.groupby("question_id")["knowledgecomponent_id"]
    }
    edges = pd.read_csv(folder / "KC_Relationships.csv", dtype=str).iloc[:, 1:].to_numpy()
    ids = pd.read_csv(folder / "question_id_map.csv", dtype=str)
    original = dict(zip(ids["mapped_id"], ids["original_id"], strict=True))
    histories: dict[str, History] = {
        student: [
            Answer(original[question], questions[original[question]], response == "1", float(time))
            for question, response, time in zip(asked, responses, times, strict=True)
        ]
        for (student,), _, asked, responses, times in _records(folder / "data.txt", 5, skip=1)
    }
    links = tuple(Link(source, target, "related") for source, target in edges)
    return Dataset(histories, Syllabus(tuple(sorted(names)), links, questions), names)


def load_assist2017(data_dir: Path) -> Dataset:
    """ASSISTments 2017. It has no times, so an answer's time is its position."""
    folder = data_dir / "kt" / "assist2017"
    names = {str(skill): name for name, skill in json.loads((folder / "skill.json").read_text()).items()}
    parts = [
        {
            student: _history(asked, skills, responses)
            for (_, student), asked, skills, responses in _records(folder / f"assist2017_pid_test{n}.csv", 4)
        }
        for n in (1, 2, 3, 4)
    ]
    histories = {student: history for part in parts for student, history in part.items()}
    return Dataset(histories, _syllabus(histories, names), names, frozenset(parts[-1]))


def load_assist2009(data_dir: Path) -> Dataset:
    """ASSISTments 2009-10. It has neither questions nor times."""
    folder = data_dir / "kt" / "assist2009"
    mapping = (folder / "assist2009_updated_skill_mapping.txt").read_text().splitlines()
    names = {skill: name.strip() for skill, name in (line.split("\t") for line in mapping)}
    histories = {
        f"{part}-{number}": _history([None] * len(skills), skills, responses)
        for part in ("train", "test")
        for number, (_, skills, responses) in enumerate(
            _records(folder / f"assist2009_updated_{part}.csv", 3)
        )
    }
    tested = frozenset(student for student in histories if student.startswith("test"))
    return Dataset(histories, _syllabus(histories, names), names, tested)


def load_xes3g5m_sample(data_dir: Path) -> Dataset:
    """A sample of XES3G5M, with the whole concept graph."""
    folder = data_dir / "kt" / "xes3g5m"
    names = json.loads((folder / "kc_routes_map_en.json").read_text())
    histories = read_pykt_sequences(folder / "sample_train_valid_sequences.csv")
    edges = pd.read_csv(folder / "kc_edges.csv", dtype=str).to_numpy()
    links = tuple(Link(parent, child, "related") for parent, child in edges)
    return Dataset(histories, _syllabus(histories, names, links), names)


def _records(path: Path, size: int, skip: int = 0) -> Iterator[list[list[str]]]:
    lines = [line.rstrip(",").split(",") for line in path.read_text().splitlines()[skip:]]
    return (lines[start : start + size] for start in range(0, len(lines), size))


def _history(questions: list[str] | list[None], skills: list[str], responses: list[str]) -> History:
    rows = zip(questions, skills, responses, strict=True)
    return [Answer(question, (skill,), right == "1", at) for at, (question, skill, right) in enumerate(rows)]


def _syllabus(histories: dict[str, History], names: dict[str, str], links: tuple[Link, ...] = ()) -> Syllabus:
    questions = {a.question: a.concepts for history in histories.values() for a in history if a.question}
    return Syllabus(tuple(names), links, questions)
