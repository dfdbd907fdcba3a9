"""One file a model: arguments in, fit out."""
