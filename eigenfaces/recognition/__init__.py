"""Features, the table of methods, the matcher, splits and thresholds."""
