"""What nlme prints for its two models."""
