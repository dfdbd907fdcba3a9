"""Making, cutting and describing data frames."""
