"""Ridge, lasso and elastic net regression."""
