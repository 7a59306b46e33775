"""Libraries that only some features need."""

from importlib import import_module

from eigenfaces.errors import InputError


def require_sklearn(what: str) -> None:
    """Call before importing scikit-learn. `what` names the feature that needs it."""
    try:
        import_module("sklearn")
    except ImportError:
        raise InputError(
            f"{what} needs scikit-learn, which the `methods` extra installs. "
            "Run: pip install scikit-learn"
        ) from None
