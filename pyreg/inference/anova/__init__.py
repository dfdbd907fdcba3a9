"""Analysis of variance and of deviance."""
