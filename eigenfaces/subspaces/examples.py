"""What every method learns from, and what it gives back."""

from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np

from eigenfaces.subspaces.rows import Floats, Indices, LazyRows, Rows

Pictures = list[tuple[str, Floats]]


@dataclass(frozen=True, eq=False)
class Examples:
    rows: Rows  # (n, d); `rows[:]` is an array in either case
    people: Indices  # (n,), ascending
    shape: tuple[int, int]  # of a face
    # Changes to a row that leave the person the same, (m, kinds, d), and whose they are, (m,).
    nuisances: Floats | None = None
    nuisance_people: Indices | None = None

    def take(self, chosen: Indices) -> "Examples":
        """Some of the rows, with nothing left of the people who have none among them."""
        if isinstance(self.rows, LazyRows):
            rows: Rows = replace(self.rows, source=self.rows.source[chosen])
        else:
            rows = self.rows[chosen]
        taken = replace(self, rows=rows, people=self.people[chosen])
        if self.nuisances is None or self.nuisance_people is None:
            return taken
        kept = np.isin(self.nuisance_people, taken.people)
        return replace(
            taken, nuisances=self.nuisances[kept], nuisance_people=self.nuisance_people[kept]
        )


class Subspace(Protocol):
    """A fitted method: a frozen dataclass of arrays, numbers and other such dataclasses."""

    def encode(self, rows: Floats) -> Floats:
        """(n, d) rows to the (n, k) codes that are compared."""
        ...


@runtime_checkable
class Reconstructing(Protocol):
    def decode(self, scores: Floats) -> Floats:
        """(n, k) codes back to (n, d) rows. Given only leading scores, the rest are typical."""
        ...


@runtime_checkable
class Pictured(Protocol):
    def pictures(self, count: int) -> Pictures:
        """Titled rows of d pixels, each on a scale of its own.

        Up to `count` basis images, after whatever else there is to see, such as the mean.
        """
        ...


def numbered(noun: str, rows: Floats) -> Pictures:
    return [(f"{noun} {number}", row) for number, row in enumerate(rows, 1)]
