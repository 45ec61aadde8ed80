"""When a quiz answer's own statement shows that logstore_xapi may have marked it wrongly.

The plugin does not send Moodle's mark. It compares the text of the response with that of the best answer.
"""

import re

from services.events.statement import Statement
from services.events.values import dig, listed, truth

RESPONSE = "http://learninglocker.net/xapi/cmi/{}/response"
EVENT_INFO = "http://lrs.learninglocker.net/define/extensions/info"
PLAIN_NUMBER = re.compile(r"\s*[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?\s*")


def is_abandoned(statement: Statement) -> bool:
    """Say whether the statement comes from an attempt that was never handed in, and so never marked."""
    event = dig(statement.body, "context", "extensions", EVENT_INFO, "event_name")
    return isinstance(event, str) and event.endswith("attempt_abandoned")


def trusted_verdict(statement: Statement) -> bool | None:
    """Read whether a quiz answer is right. Returns None if the statement gives reason to doubt it."""
    return None if is_abandoned(statement) or _misleads(statement) else statement.correct


def _misleads(statement: Statement) -> bool:
    """Say whether the response is of a kind that the plugin's comparison gets wrong."""
    response = dig(statement.body, "result", "response")
    if not isinstance(response, str):
        return False
    called_wrong = statement.correct is False
    match dig(statement.object.definition, "interactionType"):
        case "numeric":  # Moodle reads units, commas and powers of ten, and the plugin does not
            return called_wrong and any(map(str.isdigit, response)) and not PLAIN_NUMBER.fullmatch(response)
        case "true-false":  # the two texts that it compares can be in different languages
            return called_wrong and response in listed(
                dig(statement.object.definition, "correctResponsesPattern")
            )
        case "choice":
            return _has_choice_without_text(statement, response)
    return False


def _has_choice_without_text(statement: Statement, response: str) -> bool:
    """Say whether a choice is only a picture. To the plugin, all of those are equal, and equal to a blank."""
    chosen = dig(statement.body, "result", "extensions", RESPONSE.format("choice"))
    choices = chosen.split("; ") if isinstance(chosen, str) else response.split("[,]")
    # `completion` is false for a choice with no text, and true for a question that was left blank.
    left_blank = choices == [""] and truth(dig(statement.body, "result", "completion"))
    if left_blank and statement.correct is False:
        return False
    return not all(choice.strip() for choice in choices)
