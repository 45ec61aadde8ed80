"""The parts of an xAPI statement that every sender's dialect is read from."""

from typing import Any, NamedTuple

from services.core.readings import QuestionTitle, Scored
from services.events.texts import one_line, sent_text, without_answers
from services.events.values import dig, identifier, label, listed, number, person_id, truth

# Senders take one verb from several vocabularies, so verbs go by the last word of their id.
ENGAGEMENT = frozenset(
    """accessed answered asked attempted attended commented completed consume downloaded evaluated
    experienced failed join launched listened mastered navigated passed played posted progressed read
    receive replied responded restarted resumed start submit submitted viewed voted watch watched""".split()  # noqa: SIM905
)
NO_USE = frozenset(
    """abandoned achieved add approved archived assessed assigned bookmarked closed create created delete
    deleted dismissed earned edited enrolled exceeded exited expired imported initialized interacted leave
    locked logged-in logged-out loggedin loggedout login logout opened paused preferred registered remove
    reopened reported restored revoked satisfied scored searched seeked send shared skipped subscribed
    suspended terminated toured uncompleted unlocked unregistered unreported unsubscribed update updated
    waived""".split()  # noqa: SIM905
)


class Thing(NamedTuple):
    """An xAPI activity: a course, quiz, question, page and so on."""

    id: str
    definition: Any

    @property
    def type(self) -> str:
        return last_word(dig(self.definition, "type"))

    @property
    def name(self) -> str | None:
        return label(dig(self.definition, "name"))

    def as_question(self, key: str) -> QuestionTitle:
        """Read its name and text. Some senders put the text in the name."""
        name = self.name and without_answers(self.name)
        return QuestionTitle(key, name, sent_text(dig(self.definition, "description")))


class Statement(NamedTuple):
    verb: str
    object: Thing
    context: list[Thing]  # the nearest first
    body: dict[str, Any]

    @property
    def correct(self) -> bool | None:
        if dig(self.object.definition, "interactionType") == "likert":
            return None
        success = truth(dig(self.body, "result", "success"))
        if success is None and (scores := self.scores("")):
            return scores[0].share_earned == 1
        return success

    @property
    def response(self) -> str | None:
        """Read what the student answered, with each choice in its own words in place of its id."""
        response = dig(self.body, "result", "response")
        if not isinstance(response, str):
            return None
        wording: dict[str | None, str | None] = {}
        for kind in ("choices", "source", "target"):
            for choice in listed(dig(self.object.definition, kind)):
                key, words = identifier(dig(choice, "id")), sent_text(dig(choice, "description"))
                wording[key] = None if key in wording else words  # a shared id does not say which was meant
        pairs = (item.split("[.]") for item in response.split("[,]"))
        return one_line("; ".join(" → ".join(wording.get(each) or each for each in pair) for pair in pairs))

    def scores(self, assessment: str) -> tuple[Scored, ...]:
        """Read the score, if there is one. Moodle's `scaled` runs from -1 to 1, so it is the last resort."""
        score = dig(self.body, "result", "score")
        raw, top, bottom = number(dig(score, "raw")), number(dig(score, "max")), number(dig(score, "min"))
        if raw is None or top is None:
            raw, top, bottom = number(dig(score, "scaled")), 1.0, 0.0
        bottom = bottom or 0.0
        return (Scored(assessment, raw - bottom, top - bottom),) if raw is not None and top > bottom else ()


def last_word(iri: Any) -> str:
    return iri.rstrip("/").rpartition("/")[2].rpartition("#")[2].lower() if isinstance(iri, str) else ""


def thing(activity: Any) -> Thing:
    if not isinstance(activity, dict):
        return Thing("", None)
    return Thing(identifier(activity.get("id")) or "", activity.get("definition"))


def context_activities(body: Any) -> list[Any]:
    activities = dig(body, "context", "contextActivities")
    if not isinstance(activities, dict):
        return []
    return (
        listed(activities.get("parent"))
        + listed(activities.get("grouping"))
        + listed(activities.get("other"))
    )


def agent_id(agent: Any) -> str | None:
    if name := identifier(dig(agent, "account", "name")):
        return person_id(name)
    if mailbox := identifier(dig(agent, "mbox")) or identifier(dig(agent, "mbox_sha1sum")):
        return mailbox.lower().removeprefix("mailto:") or None
    return identifier(dig(agent, "openid"))
