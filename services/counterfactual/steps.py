"""Which concepts may be steps of a plan, and how a sized plan is written down."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from services.core.learning import Counterfactual, History, Step, Syllabus
from services.counterfactual.sizing import MAX_ANSWERS, Practice
from services.tracing.items import Item

MAX_CANDIDATES = 8
EVIDENCE_PER_STEP = 3


@dataclass(frozen=True)
class Candidates:
    pools: dict[str, list[Item]]  # what is left to get right, on the target and on each possible step
    diagnosed: list[str]  # the steps that the counterfactual named, and prerequisites with a wrong answer
    prerequisites: list[str]  # those prerequisites


def questions_by_concept(syllabus: Syllabus) -> dict[str, list[Item]]:
    questions: dict[str, list[Item]] = {}
    for question, concepts in sorted(syllabus.questions.items()):
        for concept in concepts:
            questions.setdefault(concept, []).append((question, concepts))
    return questions


def find_candidates(
    history: History,
    found: Counterfactual,
    related: Collection[str],
    prerequisites: Collection[str],
    questions: Mapping[str, Sequence[Item]],
    can_be_set: Callable[[Item], bool],
    preferred: Container[str] = (),
) -> Candidates:
    """Choose the related concepts that may be steps, with the questions left on each.

    The student must have met them. The diagnosed come first, and then those with most questions still
    wrong.
    """
    taught = {concept for answer in history for concept in answer.concepts}
    solved = {answer.question for answer in history if answer.correct} - {None}
    missed = [answer for answer in history if not answer.correct and answer.question not in solved]
    last_missed = {answer.question: number for number, answer in enumerate(missed)}
    mistakes = Counter(concept for answer in missed for concept in answer.concepts)
    ranked = sorted(taught.intersection(related), key=lambda concept: (-mistakes[concept], concept))
    diagnosed = [concept for concept in ranked if concept in prerequisites and mistakes[concept]]
    for concepts in (history[position].concepts for position in reversed(found.flips)):
        if found.target not in concepts:
            diagnosed += [concept for concept in ranked if concept in concepts][:1]

    def pool(step: str) -> list[Item]:
        """List a step's questions: new ones first, and then the missed ones, the oldest miss first.

        A question whose answer was just shown says little about mastery. Among the new ones, those that
        need a concept that the student has not met come last.
        """
        if step not in questions:
            return [(None, (step,))] * MAX_ANSWERS
        left = [item for item in questions[step] if item[0] not in solved and can_be_set(item)]
        if step != found.target:  # a question on the target counts towards the target's own step
            left = [item for item in left if found.target not in item[1]]
        left.sort(key=lambda item: item[0] not in preferred)
        left.sort(key=lambda item: (last_missed.get(item[0], -1), not taught.issuperset(item[1])))
        return left[:MAX_ANSWERS]

    usable = ((step, items) for step in dict.fromkeys(diagnosed + ranked) if (items := pool(step)))
    pools = {found.target: pool(found.target), **dict(islice(usable, MAX_CANDIDATES))}
    diagnosed = [step for step in dict.fromkeys(diagnosed) if step in pools]
    return Candidates(pools, diagnosed, [step for step in diagnosed if step in prerequisites])


def write_steps(
    path: Sequence[str], practice: Practice, left: int, *, reaches_goal: bool
) -> tuple[Step, ...]:
    """Write sized practice as steps along `path`.

    The target's step is a review when its `left` questions run out before the goal.
    """
    counts, target = Counter(step for step, _ in practice), path[-1]
    uses_every_question = counts[target] == left < MAX_ANSWERS
    ran_out = not counts[target] or (uses_every_question and not reaches_goal)
    questions = {
        concept: tuple(question for step, (question, _) in practice if step == concept and question)
        for concept in path
    }
    return tuple(Step(step, counts[step], ran_out and step == target, questions[step]) for step in path)


def find_evidence(history: History, path: Sequence[str], flips: Collection[int]) -> tuple[int, ...]:
    """Find the wrong answers behind a plan: on each step, the flipped ones and the latest."""
    wrong = [position for position, answer in enumerate(history) if not answer.correct]
    evidence: set[int] = set()
    for concept in path:
        positions = [position for position in wrong if concept in history[position].concepts]
        evidence.update(positions[-EVIDENCE_PER_STEP:], set(flips).intersection(positions))
    return tuple(sorted(evidence))
