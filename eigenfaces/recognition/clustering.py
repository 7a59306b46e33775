"""Group faces by person, without names and without knowing how many people there are.

Average linkage (Sokal and Michener, 1958) builds a tree by joining the two most alike groups,
again and again. The question is where to cut it, since no one cosine serves all collections: two
strangers from one studio are more alike than two web photos of one person. So the cosine that two
groups need is the sum of three parts:

- the *baseline*, which is how alike strangers are in this collection;
- a share of the cosine that their faces have with their own nearest neighbours, which is high
  where photos vary little (local scaling, after Zelnik-Manor and Perona, 2004);
- a margin for chance, which shrinks as the groups grow and their mean cosine gets more certain.
"""

from functools import partial

import numpy as np

from eigenfaces.arrays import Floats, Indices, blocks, evenly

MOST_FACES = 20_000  # time and memory grow with the square of the count
LEFT_OUT = -1

NEIGHBOURS, NEIGHBOUR_SHARE = 3, 0.2
CHANCE = 3  # standard errors
# The cosine of two strangers has this deviation, plus a share of the baseline.
DEVIATION, BASELINE_SHARE = 0.022, 0.5
# Faces more alike than this are one shot over again: copies, a burst, or frames of a video.
SAME_SHOT = 0.6
# The highest baselines to expect. Tight crops also share the way that they were cut out.
HIGHEST_IN_PHOTOS, HIGHEST_IN_CROPS = 0.04, 0.2
_SAMPLE = 2000  # faces, to measure the baseline on


def cluster_codes(codes: Floats, photos: Indices, cropped: bool = False) -> Indices:
    """A group for each face: 0 for the largest, 1 for the next, or `LEFT_OUT`.

    `codes` are the prior's, (n, d). Faces with the same number in `photos` never share a group.
    `cropped` says that the faces came cut out already, which can make strangers far more alike.
    """
    if len(codes) < 2:
        return np.full(len(codes), LEFT_OUT)
    return cluster_cosines(codes @ codes.T, photos, cropped)


def memory_needed(count: int) -> float:
    """Bytes for the codes, the cosines, the distances and SciPy's copy of them."""
    return 8e4 * count + 12 * count**2


def cluster_cosines(cosines: Floats, photos: Indices, cropped: bool = False) -> Indices:
    """As `cluster_codes`, from the (n, n) cosines of two or more faces."""
    sample = evenly(len(cosines), _SAMPLE)
    first, second = (sample[each] for each in np.triu_indices(len(sample), 1))
    pairs = cosines[first, second]

    # Most pairs are strangers, unless the median is so high that they must be one person.
    median, highest = float(np.median(pairs)), HIGHEST_IN_CROPS if cropped else HIGHEST_IN_PHOTOS
    groups_at = partial(_groups, cosines, photos, *_neighbourhoods(cosines))
    labels = groups_at(median if median < highest else 0)
    # These first groups show which pairs are strangers, and so give a better baseline. The other
    # pairs count as 0, the usual baseline, so that a few odd photos of one person cannot raise it.
    apart = (labels[first] != labels[second]) | (labels[first] == LEFT_OUT)
    baseline = np.median(pairs[apart]) * apart.mean() if apart.any() else 0
    return _largest_first(groups_at(float(baseline)))


def _groups(
    cosines: Floats, photos: Indices, nearness: Floats, weights: Floats, baseline: float
) -> Indices:
    from scipy.cluster.hierarchy import linkage

    baseline = max(baseline, 0)
    scales = np.sqrt(NEIGHBOUR_SHARE * (nearness - baseline).clip(0))
    # SciPy takes the distances of face 0 to all later faces, then those of face 1, and so on.
    count, start = len(cosines), 0
    distances = np.empty(count * (count - 1) // 2)
    for i in range(count - 1):
        later = slice(i + 1, None)
        surplus = cosines[i, later] - baseline - scales[i] * scales[later]
        # One pair from the same photo must outweigh all other pairs in a mean.
        row = np.where(photos[later] == photos[i], 2 * count**2, 1 - surplus)
        distances[start : start + len(row)] = row.clip(0)
        start += len(row)
    tree = linkage(distances, "average")
    return _cut(tree, weights, CHANCE * (DEVIATION + BASELINE_SHARE * baseline))


def _neighbourhoods(cosines: Floats) -> tuple[Floats, Floats]:
    """Each face's mean cosine with its nearest neighbours, and its weight as evidence.

    Five faces of the same shot are no neighbours of each other, and each weighs a fifth.
    """
    nearness, weights = np.empty((2, len(cosines)))
    for block in blocks(*cosines.shape):
        same_shot = cosines[block] > SAME_SHOT
        others = np.sort(np.where(same_shot, 0, cosines[block]), axis=1)
        nearness[block] = others[:, -NEIGHBOURS:].mean(axis=1)
        weights[block] = 1 / same_shot.sum(axis=1).clip(1)
    return nearness, weights


def _cut(tree: Floats, weights: Floats, margin: float) -> Indices:
    """Label each face with the highest join above it that is surely of one person.

    Faces are nodes 0 to n - 1, and row i of the tree joins two nodes into node n + i.
    """
    count, children = len(weights), tree[:, :2].astype(np.intp)
    sizes = weights.tolist()
    for left, right in children:
        sizes.append(sizes[left] + sizes[right])
    pairs = np.array(sizes)[children].prod(axis=1).clip(1)
    is_sure = 1 - tree[:, 2] > margin / np.sqrt(pairs)

    labels = np.full(len(sizes), LEFT_OUT)
    for row in reversed(range(len(tree))):  # from the root down
        node = count + row
        if labels[node] == LEFT_OUT and is_sure[row]:
            labels[node] = node
        labels[children[row]] = labels[node]
    return labels[:count]


def _largest_first(labels: Indices) -> Indices:
    """Number the groups by size, and equal ones in the order of their first faces."""
    grouped = labels != LEFT_OUT
    _, firsts, groups, sizes = np.unique(
        labels[grouped], return_index=True, return_inverse=True, return_counts=True
    )
    numbers = np.full(len(labels), LEFT_OUT)
    numbers[grouped] = np.argsort(np.lexsort((firsts, -sizes)))[groups]
    return numbers
