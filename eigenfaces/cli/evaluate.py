"""`evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from eigenfaces.cli import arguments as arg
from eigenfaces.cli.output import say, say_json, say_table, tell
from eigenfaces.errors import InputError


def evaluate(
    data: arg.Data,
    method: Annotated[
        str, Option(metavar="A,B", help="The methods to compare, of `eigenfaces methods`.")
    ] = "eigenfaces,robust",
    train_per_person: Annotated[
        int | None, Option(min=1, metavar="N", help="Train on N random photos of each person.")
    ] = None,
    splits: Annotated[
        int | None, Option(min=1, metavar="N", help="How many such random splits. Default: 10.")
    ] = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="N", help="Cross-validate: test each photo once.")
    ] = None,
    leave_one_out: Annotated[
        bool, Option("--leave-one-out", help="Test each photo against all the others.")
    ] = False,
    test: Annotated[
        str | None, Option(metavar="DATA", help="Train on all the data and test on these faces.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Chooses the splits.")] = 0,
    matcher: Annotated[
        str, Option(metavar="A,B", help="Any of nearest, centroid and naive-bayes.")
    ] = "nearest",
    output: Annotated[
        str | None, Option("-o", "--output", metavar="DIR", help="For table, JSON and figures.")
    ] = None,
    as_json: arg.Json = False,
    k: arg.K = None,
    size: arg.Size = None,
    normalize: arg.Normalize = "none",
    metric: arg.Metric = None,
    detect: arg.Detect = arg.Detection.auto,
    label_pattern: arg.LabelPattern = None,
    exclude: arg.Exclude = None,
    shape: arg.Shape = None,
    strict: arg.Strict = False,
) -> None:
    """Measure how well methods name faces that they have not seen.

    With no way to split given, data with train/ and test/ is used as it comes, and any other
    gets five-fold cross-validation. Whole photos default to three folds or splits.
    """
    from eigenfaces.datasets.load import check_size
    from eigenfaces.evaluation import evaluate as library
    from eigenfaces.evaluation.protocols import Protocol
    from eigenfaces.evaluation.results import result_name
    from eigenfaces.model.options import Options

    working, rows = arg.parse_size(size, "--size"), arg.parse_size(shape, "--shape")
    with arg.usage_errors():
        methods, matchers = library.chosen_names(method, matcher)
        recipe = Options(methods[0], arg.parse_k(k), normalize, metric)
        Protocol(train_per_person, folds, leave_one_out, test is not None, splits, seed)
        check_size(working)
    listing = library.list_named(data, None, label_pattern, exclude or (), rows)
    probes = None
    if test is not None:
        probes = library.list_named(test, None, label_pattern, exclude or (), rows)
    if output is not None:
        names = [result_name(each, how) for each in methods for how in matchers]
        halves = [listing, listing.test, probes, probes and probes.test]
        sources = [entry.source for half in halves if half for entry in half.entries]
        _check_folder(output, names, [data, test, *sources])
    evaluation = library.evaluate(
        listing,
        methods=methods,
        train_per_person=train_per_person,
        folds=folds,
        leave_one_out=leave_one_out,
        test=probes,
        splits=splits,
        seed=seed,
        matchers=matchers,
        k=recipe.k,
        normalize=normalize,
        metric=metric,
        size=working,
        detect=detect.value,
        strict=strict,
    )
    tell(*evaluation.notes)
    if as_json:
        say_json(evaluation.as_json())
    else:
        say(evaluation.headline)
        say_table(evaluation.table())
    if output is not None:
        from eigenfaces.plots.evaluation_folder import save_evaluation

        save_evaluation(evaluation, output)
        tell(f"Wrote the table, JSON and figures to {output}")


def _check_folder(folder: str, results: list[str], inputs: list[object]) -> None:
    from eigenfaces.plots.evaluation_folder import file_names

    if Path(folder).exists() and not Path(folder).is_dir():
        raise InputError(f"{folder} is a file. Give the name of a folder to write to.")
    for name in file_names(results):
        arg.check_output(str(Path(folder, name)), (), inputs)
