"""Eigenfaces: learn a face space, look at it, and recognise faces in it."""
