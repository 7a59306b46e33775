"""What a reader of an evaluation's numbers should know."""

from collections.abc import Sequence

import numpy as np

from eigenfaces.evaluation.pool import Pool
from eigenfaces.evaluation.protocols import Plan
from eigenfaces.evaluation.results import FALSE_ACCEPT, Result
from eigenfaces.recognition.options import KNEE_FOR_CV, Options
from eigenfaces.text import counted


def notes_on(
    pool: Pool,
    plan: Plan,
    recipe: Options,
    results: Sequence[Result],
    identical: Sequence[tuple[str, str]],
) -> list[str]:
    lines = []
    if pool.is_test.any() and plan.name != "test":
        lines.append("Another way to split was asked for, so both halves are split anew.")
    if any(recipe.k != recipe.k_for(np.sort(pool.people[train])) for train, _ in plan.closed):
        lines.append(KNEE_FOR_CV)
    tested = np.unique(np.concatenate([pool.people[split.test] for split in plan.closed]))
    if untested := len(pool.names) - len(tested):
        lines.append(f"{counted(untested, 'person has', 'people have')} no photo to test on.")
    if faceless := {each.image for each in results[0].mistakes if each.named is None}:
        lines.append(
            f"No face was found in {counted(len(faceless), 'probe')}, such as {min(faceless)}. "
            "Each counts as an error."
        )
    if any(result.open_set for result in results):
        lines.append(_on_strangers(pool, plan))
    if identical:
        lines.append(
            f"Warning: {counted(len(identical), 'probe has', 'probes have')} an identical image "
            "on the training side, which distorts the results. {} is the same as {}.".format(
                *identical[0]
            )
        )
    return lines


def _on_strangers(pool: Pool, plan: Plan) -> str:
    train, test = (plan.open or plan.closed)[0]
    strangers = pool.people[test][~np.isin(pool.people[test], pool.people[train])]
    people = counted(len(np.unique(strangers)), "person", "people")
    source = "held out of a second fit" if plan.open else "who are in the test data only"
    line = f"Strangers: {counted(len(strangers), 'photo')} of {people} {source}."
    few = len(strangers) * FALSE_ACCEPT < 1
    return line + few * f" With so few, {FALSE_ACCEPT:.0%} of them means none."
