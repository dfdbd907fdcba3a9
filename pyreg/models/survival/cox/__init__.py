"""Proportional hazards, and the conditional logit, which has the same likelihood."""
