"""R's optimisers, and when a fit stops where they do."""
