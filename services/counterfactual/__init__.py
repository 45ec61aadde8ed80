"""KTCF, its baselines, paths and practice sizing."""

from services.counterfactual.paths import order_path
from services.counterfactual.planner import Planner
from services.counterfactual.solvers import METHODS, SOLVERS, Explanation, explain

__all__ = ["METHODS", "SOLVERS", "Explanation", "Planner", "explain", "order_path"]
