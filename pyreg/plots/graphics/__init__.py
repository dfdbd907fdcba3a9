"""R's plots of data."""
