"""One file to one face crop: read, detect, align, normalise."""
