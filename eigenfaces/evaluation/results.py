"""What an evaluation found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.arrays import Indices, Pixels
from eigenfaces.evaluation.matchers import NEAREST
from eigenfaces.evaluation.metrics import Spread
from eigenfaces.evaluation.protocols import Plan
from eigenfaces.notebook import table_html
from eigenfaces.recognition.options import Options
from eigenfaces.text import aligned

FALSE_ACCEPT = 0.01  # where the table reads the open-set curve
NO_FACE = "(no face)"  # the heading of a confusion matrix's extra column
Curve = dict[float, Spread]  # empty where it is undefined


class Mixup(NamedTuple):
    """A misnamed probe, and the nearest training face of the person it was taken for."""

    named: str
    probe: Pixels
    lookalike: Pixels


class Mistake(NamedTuple):
    image: str
    label: str
    named: str | None  # None: no face was found
    times: int  # in how many splits
    mixup: Mixup | None  # the faces, for some of the mistakes


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One method with one matcher. Rates are shares, from 0 to 1."""

    method: str
    matcher: str
    tested: dict[str, int]  # everyone, with how often their photos were probes over all splits
    mistakes: list[Mistake]  # the most frequent first
    cmc: Curve  # by rank: probes whose person is among so many of the nearest
    # The rest is for the nearest neighbour only.
    by_k: Curve = field(default_factory=dict)  # rank-1, by the count of components
    roc: Curve = field(default_factory=dict)  # true claims accepted, by false ones accepted
    equal_error_rate: Spread | None = None
    open_set: Curve = field(default_factory=dict)  # probes named rightly, by strangers accepted

    @property
    def name(self) -> str:
        return result_name(self.method, self.matcher)

    @property
    def probes(self) -> int:
        return sum(self.tested.values())

    @property
    def people(self) -> list[str]:
        """The names of the rows and columns of `confusion_matrix`."""
        return list(self.tested)

    @property
    def rank1(self) -> Spread:
        return self.cmc[1]

    @property
    def errors(self) -> int:
        return sum(mistake.times for mistake in self.mistakes)

    @property
    def confusions(self) -> list[tuple[str, str | None, int]]:
        """Who was taken for whom and how often, the most frequent first."""
        counts: Counter[tuple[str, str | None]] = Counter()
        for mistake in self.mistakes:
            counts[mistake.label, mistake.named] += mistake.times
        return [(*pair, times) for pair, times in counts.most_common()]

    def confusion_cells(self) -> dict[tuple[int, int], int]:
        """The counts in `confusion_matrix` that are not 0, by row and column."""
        places: dict[str | None, int] = {name: i for i, name in enumerate([*self.tested, None])}
        cells = Counter({(i, i): count for i, count in enumerate(self.tested.values())})
        for label, named, times in self.confusions:
            cells[places[label], places[named]] += times
            cells[places[label], places[label]] -= times
        return {cell: count for cell, count in sorted(cells.items()) if count}

    @property
    def confusion_matrix(self) -> Indices:
        """How often each of `people` (row) was taken for each (column), over all splits.

        If some probes showed no face, one more column counts those.
        """
        size, faceless = len(self.tested), any(each.named is None for each in self.mistakes)
        matrix = np.zeros((size, size + faceless), np.intp)
        for cell, count in self.confusion_cells().items():
            matrix[cell] = count
        return matrix

    def as_json(self) -> dict[str, Any]:
        def rate(spread: Spread | None) -> dict[str, Any] | None:
            return spread._asdict() if spread else None

        def curve(points: Curve, x: str, y: str) -> dict[str, Any] | None:
            means, stds = [p.mean for p in points.values()], [p.std for p in points.values()]
            return {x: list(points), y: means, "std": stds} if points else None

        return {
            "method": self.method,
            "matcher": self.matcher,
            "probes": self.probes,
            "errors": self.errors,
            "rank1": rate(self.rank1),
            "equal_error_rate": rate(self.equal_error_rate),
            "named_at_1_percent": rate(self.open_set.get(FALSE_ACCEPT)),
            "cmc": curve(self.cmc, "rank", "rate"),
            "roc": curve(self.roc, "false_accept", "true_accept"),
            "open_set": curve(self.open_set, "false_accept", "named"),
            "accuracy_by_k": curve(self.by_k, "k", "rank1"),
            "confusions": [{"label": a, "named": b, "times": n} for a, b, n in self.confusions],
            "misnamed": [
                {"image": each.image, "label": each.label, "named": each.named, "times": each.times}
                for each in self.mistakes
            ],
        }

    def __repr__(self) -> str:
        return f"<Result: {self.name}, rank-1 {self.rank1.mean:.1%}>"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` found. It prints as a table, and gives each result by its name.

    Attributes
    ----------
    results : list of Result
        One for each method and matcher. A result has `rank1` and `equal_error_rate`, each with
        `.mean`, `.std` and the splits' `.values`; the curves `cmc`, `roc`, `open_set` and `by_k`;
        and `mistakes`, `confusions`, and the (people, people) `confusion_matrix` of its `people`.
    headline : str
        The data and the way that it was split.
    notes : list of str
        How the data was read, and what to bear in mind.
    identical : list of (str, str)
        Each probe that has a copy on the training side, with that copy.
    images : list of str
        Where each face is. The splits in `plan.closed` hold places in this list.

    Examples
    --------
    >>> found = ef.evaluate(faces, methods="eigenfaces", folds=2)
    >>> found["eigenfaces"].confusion_matrix.shape
    (6, 6)
    """

    results: list[Result]
    headline: str
    notes: list[str]
    identical: list[tuple[str, str]]
    images: list[str]
    plan: Plan
    recipe: Options
    seed: int

    def __getitem__(self, name: str) -> Result:
        """A result by its name, such as "robust" or "eigenfaces-centroid"."""
        return {result.name: result for result in self.results}[name]

    def table(self) -> list[list[str]]:
        """Give a header, and a row for each result with its mean and spread over the splits."""
        header = ["method", "matcher", "rank-1 %", "rank-5 %", "equal error %"]
        rows = [[*header, f"named % at {FALSE_ACCEPT:.0%} strangers", "errors"]]
        for each in self.results:
            named = each.open_set.get(FALSE_ACCEPT)
            rates = map(_percent, (each.rank1, each.cmc.get(5), each.equal_error_rate, named))
            rows.append([each.method, each.matcher, *rates, f"{each.errors:,} of {each.probes:,}"])
        return rows

    def as_json(self) -> dict[str, Any]:
        """Give what `eigenfaces evaluate --json` prints. Rates are shares, from 0 to 1."""
        k = self.recipe.k
        return {
            "protocol": self.plan.name,
            "description": self.headline,
            "splits": len(self.plan.closed),
            "seed": self.seed,
            "faces": len(self.images),
            "k": k.item() if k is not None and hasattr(k, "item") else k,
            "skip": int(self.recipe.skip),
            "normalize": self.recipe.normalize,
            "metric": self.recipe.metric,
            "notes": self.notes,
            "identical_images": [{"probe": a, "training": b} for a, b in self.identical],
            "results": [result.as_json() for result in self.results],
        }

    def __str__(self) -> str:
        return "\n".join(aligned(self.table()))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return table_html(self.table())


def result_name(method: str, matcher: str) -> str:
    return method if matcher == NEAREST else f"{method}-{matcher}"


def _percent(rate: Spread | None) -> str:
    if rate is None:
        return "-"
    return f"{100 * rate.mean:.1f}" + ("" if rate.std is None else f" ± {100 * rate.std:.1f}")
