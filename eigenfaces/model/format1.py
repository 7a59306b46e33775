"""Turn the manifest of a format 1 model into one of today's format. The arrays stay as they are."""

from typing import Any

# Format 1 did not store robust's numbers, since they were constants in the program.
_DESCRIPTOR = {
    "side": 64,
    "wavelengths": [3, 5, 8.5],
    "fine_cell": 4,
    "coarse_cell": 12,
    "outline_weights": [0.2, 0.1, 0.17, 0.17],
    "tone_weight": 0.1,
    "harsh_light": 0.5,
    "shift": 3.5,
    "shift_weight": 0.25,
    "zoom": 0.1,
    "zoom_weight": 0.1,
}
_POWER = 0.65


def migrate(stored: dict[str, Any]) -> dict[str, Any]:
    old = {name: _without_class_names(part) for name, part in stored.items()}
    recogniser, strangers = old["matcher"], old["strangers"]
    if recogniser and old["options"]["method"] == "robust":
        recogniser["features"], recogniser["subspace"]["power"] = _DESCRIPTOR, _POWER
    elif recogniser:
        recogniser["features"] = old["normaliser"]
    return {
        "options": old["options"],
        "cropping": old["framing"],
        "training": {"images": old["crops"], **old["roster"]},
        "strangers": strangers and {"images": strangers[1], **strangers[0]},
        "template": old["template"],
        "normaliser": old["normaliser"],
        "eigenfaces": old["eigenfaces"],
        "spectrum": old["spectrum"],
        "recogniser": recogniser,
        "calibration": old["calibration"],
    }


def _without_class_names(value: Any) -> Any:
    """Format 1 wrapped each record as {"type": its class, "fields": the record}."""
    if isinstance(value, list):
        return [_without_class_names(item) for item in value]
    if isinstance(value, dict) and "fields" in value:
        return {name: _without_class_names(field) for name, field in value["fields"].items()}
    return value
