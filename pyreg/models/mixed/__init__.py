"""Mixed models: `lmer`, `glmer` and `lme`."""
