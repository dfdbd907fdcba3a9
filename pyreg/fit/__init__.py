"""The base model, its capabilities, and what models share."""
