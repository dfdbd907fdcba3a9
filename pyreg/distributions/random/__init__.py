"""R's random stream, and what is drawn from it."""
