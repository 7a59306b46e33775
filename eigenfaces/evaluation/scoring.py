"""From the trials of all splits to a method's result."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from eigenfaces.arrays import Floats
from eigenfaces.evaluation import metrics
from eigenfaces.evaluation.matchers import NEAREST
from eigenfaces.evaluation.pool import Pool
from eigenfaces.evaluation.results import FALSE_ACCEPT, Curve, Mistake, Result
from eigenfaces.evaluation.trials import Trial

_RANKS = 50
_FEWEST_PROBES = 30  # for a split to have an ROC of its own
# Distances of different fits do not share a scale, so curves are averaged at fixed rates.
_RATES = [float(f"{rate:.2g}") for rate in np.geomspace(1e-4, 1, 41)]


def score(
    method: str, matcher: str, pool: Pool, closed: Sequence[Trial], opened: Sequence[Trial]
) -> Result:
    people = min(len(np.unique(pool.people[~pool.is_test])), _RANKS)
    cmc = [
        {rank: metrics.match_rate(trial.ranks, rank) for rank in range(1, people + 1)}
        for trial in closed
    ]
    probes = np.concatenate([trial.probes for trial in closed])
    counts = np.bincount(pool.people[probes], minlength=len(pool.names))
    # Strangers, who are only in the test data, have no place in a confusion matrix.
    known = np.union1d(pool.people[probes], pool.people[~pool.is_test])
    tested, mistakes = {pool.names[i]: int(counts[i]) for i in known}, _mistakes(pool, closed)
    if matcher != NEAREST:
        return Result(method, matcher, tested, mistakes, _averaged(cmc))
    # A threshold that is chosen for a handful of probes flatters them.
    few = min(len(trial.probes) for trial in closed) < _FEWEST_PROBES
    claims = [(trial.genuine, trial.impostor) for trial in ([pooled(closed)] if few else closed)]
    named = [(np.where(t.ranks == 1, t.genuine, np.inf), t.strangers) for t in opened or closed]
    return Result(
        method,
        matcher,
        tested,
        mistakes,
        _averaged(cmc),
        by_k=_averaged([trial.by_k for trial in closed]),
        roc=_trade_off(claims),
        equal_error_rate=metrics.spread(metrics.equal_error_rate(*pair) for pair in claims),
        open_set=_trade_off(named),
    )


def pooled(trials: Sequence[Trial]) -> Trial:
    """Small trials as one."""
    return Trial(
        probes=np.concatenate([trial.probes for trial in trials]),
        named=np.concatenate([trial.named for trial in trials]),
        ranks=np.concatenate([trial.ranks for trial in trials]),
        genuine=np.concatenate([trial.genuine for trial in trials]),
        impostor=np.concatenate([trial.impostor for trial in trials]),
        strangers=np.concatenate([trial.strangers for trial in trials]),
        by_k={int(k): rate.mean for k, rate in _averaged([t.by_k for t in trials]).items()},
        mixups={probe: mixup for trial in trials for probe, mixup in trial.mixups.items()},
    )


def _averaged(curves: Sequence[dict[int, float] | dict[int, float | None]]) -> Curve:
    """At the points that every split has."""
    shared = [x for x in curves[0] if all(x in curve for curve in curves)]
    return {x: rate for x in shared if (rate := metrics.spread(curve[x] for curve in curves))}


def _trade_off(splits: Sequence[tuple[Floats, Floats]]) -> Curve:
    """Genuine against impostor distances accepted, from as low as the impostors can show."""
    lowest = min(FALSE_ACCEPT, 1 / max(1, *(len(impostor) for _, impostor in splits)))
    rates = [rate for rate in _RATES if rate >= lowest]
    curves = [curve for pair in splits if (curve := metrics.accepted_at(*pair, rates))]
    spreads = map(metrics.spread, zip(*curves, strict=True))
    return {rate: spread for rate, spread in zip(rates, spreads, strict=False) if spread}


def _mistakes(pool: Pool, trials: Sequence[Trial]) -> list[Mistake]:
    counts: Counter[tuple[int, int]] = Counter()
    for trial in trials:
        wrong = trial.ranks > 1
        counts.update(zip(trial.probes[wrong].tolist(), trial.named[wrong].tolist(), strict=True))
    mixups = {(probe, each.named): each for t in trials for probe, each in t.mixups.items()}

    def mistake(probe: int, person: int, times: int) -> Mistake:
        entry, named = pool.entries[probe], pool.names[person] if person >= 0 else None
        return Mistake(entry.name, str(entry.label), named, times, mixups.get((probe, named or "")))

    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [mistake(*pair, times) for pair, times in ordered]
