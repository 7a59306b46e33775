"""A model described, for programs and for people."""

from typing import Any

import numpy as np

from eigenfaces.model.fit import Parts
from eigenfaces.model.options import KNEE_FOR_CV
from eigenfaces.model.storage import VERSION
from eigenfaces.recognition.methods import METHODS
from eigenfaces.subspaces.examples import Reporting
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
        "method_k": _method_k(parts),
        "variance_kept": float(pca.variance_kept[-1]) if pca.k else None,
        "metric": calibration and matcher and matcher.gallery.metric,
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
        method = f"{parts['options'].method}, " if parts["matcher"] else ""
        return f"{method}{faces} without names, at {width}x{height}"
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
        lines.append(f"{asked} were asked for, but these faces have only {pca.k}.")
    if asked != parts["options"].k_for(parts["roster"].people):
        lines.append(KNEE_FOR_CV)
    return lines + _on_the_method(parts) + _on_the_threshold(parts)


def _method_k(parts: Parts) -> int | None:
    """The length of the method's codes, unless it compares features and so has no k."""
    matcher, method = parts["matcher"], METHODS[parts["options"].method]
    return matcher.gallery.points.shape[1] if matcher and not method.features else None


def _on_the_method(parts: Parts) -> list[str]:
    options, matcher, k = parts["options"], parts["matcher"], _method_k(parts)
    method = METHODS[options.method]
    if matcher is None or k is None or method.is_eigenfaces:
        return []
    line = f"{method.name} has {counted(k, 'component')}"
    asked = options.k if isinstance(options.k, int | np.integer) else parts["eigenfaces"].k
    if options.k is not None and k < asked:
        cause = "its limit" if k == method.most_k else "all that it finds in these faces"
        line += f", not {asked:,}: that is {cause}"
    remarks = matcher.subspace.fit_notes() if isinstance(matcher.subspace, Reporting) else []
    return [f"{line}.", *remarks]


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
