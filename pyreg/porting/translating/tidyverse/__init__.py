"""dplyr, tidyr and ggplot2."""
