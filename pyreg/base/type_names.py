"""What a value's type is called in a message."""

# The classes that only change how a value prints go by the names that users know.
_PLAIN = {
    **dict.fromkeys(("RFrame", "RMatrix", "RowMatrix"), "DataFrame"),
    **dict.fromkeys(("PrintedSeries", "RColumn"), "Series"),
    "RVector": "ndarray",
    "RFactor": "Categorical",
}


def type_name(value: object) -> str:
    """The name of the value's type."""
    name = type(value).__name__
    return _PLAIN.get(name, name)
