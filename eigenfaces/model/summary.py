"""A model described, for programs and for people."""

from typing import Any

import numpy as np

from eigenfaces.model.fit import Parts
from eigenfaces.model.storage import VERSION
from eigenfaces.subspaces.examples import Remarking
from eigenfaces.text import counted


def info(parts: Parts) -> dict[str, Any]:
    options, roster, pca = parts["options"], parts["roster"], parts["eigenfaces"]
    matcher, calibration, strangers = parts["matcher"], parts["calibration"], parts["strangers"]
    height, width = parts["framing"].shape
    return {
        "format_version": VERSION,
        "method": options.method if matcher else None,
        "faces": len(roster.people),
        "people": dict(zip(roster.names, np.bincount(roster.people).tolist(), strict=False)),
        "enrolled_faces": int(roster.enrolled.sum()),
        "stranger_faces": len(strangers[0].people) if strangers else 0,
        "width": width,
        "height": height,
        "trained_on": "photos" if parts["framing"].kind == "photos" else "crops",
        "normalize": options.normalize,
        "k": pca.k,
        "variance_kept": float(pca.variance_kept[-1]) if pca.k else None,
        "metric": matcher and matcher.gallery.metric,
        "false_accept": float(options.false_accept),
        "threshold": calibration and calibration.threshold,
        "threshold_source": calibration and calibration.source,
        "expected_named": calibration and calibration.expected_named,
        "verify_threshold": calibration and calibration.verify_threshold,
    }


def headline(parts: Parts) -> str:
    roster, (height, width) = parts["roster"], parts["framing"].shape
    faces = counted(len(roster.people), "face")
    if not roster.names:
        return f"{faces} without names, at {width}x{height}"
    people = counted(len(roster.names), "person", "people")
    return f"{parts['options'].method}, {faces} of {people}, at {width}x{height}"


def what_was_learnt(parts: Parts) -> list[str]:
    """Sentences on the eigenfaces and on how far the threshold can be trusted."""
    pca, asked = parts["eigenfaces"], parts["options"].k
    lines = ["The faces do not differ, so there are no eigenfaces."]
    if pca.k:
        lines = [
            f"{counted(pca.k, 'eigenface')}, with {pca.variance_kept[-1]:.1%} of the variance."
        ]
    if isinstance(asked, int | np.integer) and asked > pca.k:
        lines.append(f"{asked} components were asked for, but these faces have only {pca.k}.")
    if (matcher := parts["matcher"]) and isinstance(matcher.subspace, Remarking):
        lines += matcher.subspace.remarks()
    return lines + _on_the_threshold(parts)


def _on_the_threshold(parts: Parts) -> list[str]:
    calibration = parts["calibration"]
    if calibration is None:
        return ["The faces have no names, so the model can do everything but name them."]
    better = "three or more people with two or more photos each, or --strangers"
    if calibration.threshold is None:
        return [
            f"No threshold could be learnt, which takes {better}, and a k that tells people "
            "apart. Without one, recognizing needs --threshold or --closed-set."
        ]
    if calibration.source == "fixed":
        line = f"a fixed, cautious one. Learning a better one takes {better}"
    else:
        rate = f"{100 * parts['options'].false_accept:g}%"
        evidence = "the strangers" if calibration.source == "strangers" else "held-out people"
        line = f"set from {evidence} so that at most {rate} of strangers' photos get a name"
    lines = [f"Threshold {calibration.threshold:.4g}, {line}."]
    if (share := calibration.expected_named) is not None:
        lines.append(f"It expects to name about {share:.0%} of new photos of its own people.")
    return lines
