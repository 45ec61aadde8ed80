"""What one stage of planning hands to the next, and its form as a job's payload."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import orjson
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from services.core.learning import Answer, Counterfactual, History, Need
from services.flows.students.planners import PlannerSettings


def _pack(history: History) -> str:
    return orjson.dumps([*map(tuple, history)]).decode()


def _unpack(packed: str) -> History:
    return [
        Answer(question, tuple(concepts), correct, time)
        for question, concepts, correct, time in orjson.loads(packed)
    ]


@dataclass(frozen=True)
class Diagnosis:
    settings: PlannerSettings
    # As one string, so that neither pydantic nor PostgreSQL has to walk through every answer.
    history: Annotated[History, PlainValidator(_unpack), PlainSerializer(_pack)]
    needs: Sequence[Need]
    counterfactuals: Sequence[Counterfactual] = ()

    @staticmethod
    def from_payload(payload: Any) -> "Diagnosis":
        return _ADAPTER.validate_python(payload)

    def to_payload(self) -> Any:
        return _ADAPTER.dump_python(self, mode="json")


_ADAPTER = TypeAdapter(Diagnosis)
