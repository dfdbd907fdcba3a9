"""Tables of counts and of statistics by group."""
