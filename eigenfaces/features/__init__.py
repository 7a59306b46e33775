"""From a face crop to a row of numbers: normalised pixels, or Gabor features."""
