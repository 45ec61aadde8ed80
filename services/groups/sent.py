"""Keeps the plans that were sent as they were, when their week is reviewed again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from services.core.weekly import Findings, Group, PersonalPlan, StudentRisk


def keep_sent_plans(
    findings: Findings,
    sent: Mapping[int, PersonalPlan],
    sent_groups: Sequence[Group],
    on_their_own: set[int],
) -> Findings:
    """Put back the groups that were written to, and the plan that each student got.

    Risks are the new ones, so a student who is no longer at risk leaves their group. `on_their_own` are the
    members of `sent_groups` who had a plan of their own.
    """
    at_risk = {own.student for own in findings.risks if own.at_risk}
    staying = {group.identity: at_risk & sent.keys() & set(group.members) for group in sent_groups}
    placed = set().union(*staying.values())
    found = {group.identity: group for group in findings.groups}
    groups, apart = [], on_their_own & placed
    for identity, group in (found | {group.identity: group for group in sent_groups}).items():
        others = set(found[identity].members) - placed if identity in found else set()
        if others and group.plan != found[identity].plan:
            apart |= others  # they were never sent it, so they get the new one
        if members := others | staying.get(identity, set()):
            groups.append(replace(group, members=tuple(sorted(members))))

    def as_sent(risk: StudentRisk) -> StudentRisk:
        if risk.student in placed:
            risk = replace(risk, personal=sent[risk.student], plan=None)
        if risk.student in apart and risk.personal:
            risk = replace(risk, plan=risk.personal.plan)
        return with_sent_plan(risk, sent)

    return replace(findings, groups=tuple(groups), risks=tuple(map(as_sent, findings.risks)))


def with_sent_plan(risk: StudentRisk, sent: Mapping[int, PersonalPlan]) -> StudentRisk:
    """Give a student at risk the plan that they were sent as their own, if they would now get another."""
    if risk.at_risk and (got := sent.get(risk.student)) and got != risk.personal:
        return replace(risk, plan=got.plan, personal=got)
    return risk
