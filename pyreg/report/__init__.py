"""R's number formatting and table layout, HTML and exports. Given numbers; computes none."""
