"""Two quizzes played in a running Moodle: what the plugin sent, and what Moodle's statistics report said.

To record them again: python -m tests.support.moodle_statistics
"""

import gzip
import json
import math
import random
from pathlib import Path

from tests.support.moodle import MoodleSite, Recorder

RECORDING = Path(__file__).parents[1] / "inbound" / "moodle_plugin" / "statistics.json.gz"
STUDENTS = [f"Student{number}" for number in range(20)]
# Each question's ease and slope, in log-odds. One favours the weaker students, and one is too easy to miss.
QUIZZES = {
    "First": {
        "single": (1, 1),
        "truefalse": (-1, -1.5),
        "short": (0, 2),
        "numerical": (0.5, 1),
        "warmup": (9, 0),
    },
    "Second": {"percent10": (1, 1), "percent20": (0, 1.5), "percent30": (-0.5, 1), "percent40": (0.5, 0.5)},
}


def play_quizzes(site):
    """Some students leave answers blank, some retake the first quiz, and some skip the second."""
    rng, report = random.Random(0), {}
    course = site.add_course(dict.fromkeys(STUDENTS, "student"), password="")
    abilities = {name: rng.gauss(0, 1) for name in STUDENTS}

    def outcome(name, ease, slope):
        is_right = rng.random() < 1 / (1 + math.exp(-ease - slope * abilities[name]))
        return "right" if is_right else rng.choice(["wrong", "wrong", "wrong", "blank"])

    for title, questions in QUIZZES.items():
        quiz = course.add_quiz(title, questions)
        for name in STUDENTS if title == "First" else STUDENTS[:16]:
            course.attempt(
                quiz, name, {key: outcome(name, *each) for key, each in questions.items()}, days_ago=2
            )
        for name in STUDENTS[:4] if title == "First" else ():
            course.attempt(quiz, name, "right", days_ago=1)
        report |= site.do("statistics", quiz=quiz)
    with Recorder() as recorder:
        site.connect(recorder.address, course)
    return {"course": course.id, "batches": recorder.batches, "report": report}


def load_recording():
    return json.loads(gzip.decompress(RECORDING.read_bytes()))


if __name__ == "__main__":
    RECORDING.write_bytes(gzip.compress(json.dumps(play_quizzes(MoodleSite())).encode(), mtime=0))
