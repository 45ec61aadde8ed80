"""The embedding model: from a folder, by name, and when it cannot be had."""

import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from services.concepts.encoder import Encoder, ModelUnavailableError
from services.concepts.suggesting import suggest
from services.core.course_texts import CourseTexts, QuestionText
from services.core.settings import DEFAULT_EMBEDDING_MODEL
from tests.support.texts import bank


def test_the_default_model_names_groups_after_their_subject():
    embed = Encoder(DEFAULT_EMBEDDING_MODEL, wait_seconds=300)
    try:
        english, chinese, other = embed(["photosynthesis", "光合作用", "contract law " * 500])
    except ModelUnavailableError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    assert np.isclose(english @ english, 1) and english @ chinese > english @ other
    for language in ("en", "es", "zh"):
        questions = tuple(QuestionText(text, text) for texts in bank(language).values() for text in texts)
        names = suggest(CourseTexts(questions), embed).names.values()
        # "Chromosomes separate" stands in every text on cell division, and is a fair name for those too.
        photosynthesis, _division, selection = bank(language)
        assert len(names) == 3
        assert all(any(topic in name.lower() for name in names) for topic in (photosynthesis, selection))


def test_a_folder_with_no_model_is_reported(tmp_path):
    with pytest.raises(ModelUnavailableError, match="cannot be used"):
        Encoder(str(tmp_path), wait_seconds=1)(["text"])


def test_a_hub_that_never_answers_is_given_up(tmp_path):
    script = (
        "from services.concepts.encoder import Encoder; Encoder('some/model', wait_seconds=0.2)(['text'])"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HOME": str(tmp_path)}
        environment = os.environ | hub | {"HF_HUB_OFFLINE": "0", "no_proxy": "*"}
        done = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=120
        )
    assert "could not be fetched: it has not finished downloading" in done.stderr
