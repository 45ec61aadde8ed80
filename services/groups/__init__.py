"""Clusters of students at risk, and one counterfactual for each."""

from services.groups.explain import explain_group
from services.groups.problem import GroupExplanation

__all__ = ["GroupExplanation", "explain_group"]
