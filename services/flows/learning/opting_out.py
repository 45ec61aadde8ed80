"""A student opts out of plans, risks and training, in all their courses on one source, or opts back in."""

from services.core.records import JobOptions, Visitor
from services.flows.transaction import transaction
from services.flows.waiting import wait_for_new_plans
from services.store.database import snapshot
from services.store.learning import learners
from services.store.people import opt_outs
from services.store.students import replanning

# The student is waiting, their plans are no news, and their whole timeline has to be drawn again.
_START_AFRESH = JobOptions(background=False, announce=False, redraw=True)


def has_opted_out(visitor: Visitor) -> bool:
    with snapshot() as db:
        return opt_outs.has_opted_out(db, _person_of(visitor))


def set_opted_out(visitor: Visitor, *, opted_out: bool) -> None:
    """Record the choice. One who has left the course can still make it, as models still learn from them."""
    person_id = _person_of(visitor)
    with transaction() as db:
        # Either way this locks their jobs, so that none starts from what is about to change.
        replanning.replan_students(db, opt_outs.list_enrolments(db, person_id), _START_AFRESH)
        if opted_out:
            opt_outs.opt_out(db, person_id)
        else:
            opt_outs.opt_back_in(db, person_id)
        learner = learners.find_learner(db, visitor.course.id, person_id)
    if learner:
        wait_for_new_plans(visitor.course, learner.enrolment_id)


def _person_of(visitor: Visitor) -> int:
    assert visitor.person_id, "A student's link always names its person."
    return visitor.person_id
