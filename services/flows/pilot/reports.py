"""What a pilot's page, its command and the API say."""

from collections.abc import Sequence
from datetime import date, datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from services.core.pilots import Look, PilotOutcome
from services.flows.listings import Listing

PassingComparison = Literal["advice_with_none", "earlier_with_later"]


class PilotConclusion(StrEnum):
    TOO_EARLY = "too_early"
    TOO_FEW = "too_few"
    NO_DATA = "no_data"
    UNCLEAR = "unclear"
    HELPED = "helped"
    HARMED = "harmed"


class PilotEffect(BaseModel):
    outcome: PilotOutcome
    conclusion: PilotConclusion
    sentence: str = Field(description="The conclusion in words.")
    look: Look | None = None
    effect: float | None = Field(
        default=None, description="`now` less `later`, adjusted: 0.05 is five points."
    )
    low: float | None = Field(default=None, description="All of a report's intervals hold together at 95%.")
    high: float | None = None
    mean_later: float | None = Field(default=None, description="The outcome among those who waited.")
    students: int = 0


class PilotForecast(BaseModel):
    """What a pilot of this size can show."""

    students: int
    share: float
    wait_ends: date = Field(description="The first day on which the `later` arm gets advice.")
    detectable: dict[PilotOutcome, float | None] = Field(
        description="About the least effect that it shows four times in five. Null: too few students."
    )


class PilotArms(BaseModel):
    now: int
    later: int
    reached: int = Field(description="Those of `now` who got a note or a plan during the wait.")
    helped: int = Field(description="Those of `later` whom a teacher wrote to or referred during the wait.")
    left: int = Field(description="They left the course, and still count.")
    opted_out: int = Field(description="They opted out after the draw, and are in no other figure.")


class CoursePilotReport(Listing):
    state: Literal["off", "running", "stopped", "ended"]
    forecast: PilotForecast
    started: date | None = None
    halfway: date | None = None
    stopped: date | None = None
    passing_compares: PassingComparison = Field(
        description="`earlier_with_later` where the wait is over before the course is."
    )
    arms: PilotArms | None = None
    counted: datetime | None = None
    items: Sequence[PilotEffect] = ()


class PooledPilotReport(Listing):
    courses: int = Field(description="The source's pilots that have had their final look.")
    items: Sequence[PilotEffect]
