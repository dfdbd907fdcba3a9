"""R expressions: parse, deparse, evaluate; and the algebra of model terms."""
