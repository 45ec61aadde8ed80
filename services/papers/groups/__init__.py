"""The group-counterfactual paper's experiments on OULAD."""
