"""Eigenfaces: learn a face space, look at it, and recognise faces in it."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so that a command starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
