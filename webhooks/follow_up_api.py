"""The API's lists of notes and referrals."""

from flask import request

from services.flows.listings import StudentQuery
from services.flows.teaching import follow_up_listings
from services.flows.teaching.follow_up_listings import FollowUpList, ReferralList
from webhooks.api import blueprint, returns


@blueprint.get("/follow-up")
@returns(FollowUpList)
def follow_up(query: StudentQuery) -> FollowUpList:
    """Each note that a teacher sent to a present student, and what the student did next."""
    return follow_up_listings.list_follow_up(query, request.path)


@blueprint.get("/referrals")
@returns(ReferralList)
def referrals(query: StudentQuery) -> ReferralList:
    """Teachers' referrals of present students, open and closed."""
    return follow_up_listings.list_referrals(query, request.path)
