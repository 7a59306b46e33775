"""From crops and names to a recogniser: the methods, the nearest neighbour, and thresholds."""
