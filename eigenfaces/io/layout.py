"""Work out who is who from the way the files are arranged."""

from collections import defaultdict
from dataclasses import replace

from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry, Listing, Skipped
from eigenfaces.io.file_names import is_nobody, label_by_pattern, label_by_rule
from eigenfaces.io.names import clean_name
from eigenfaces.io.paths import below, shared_folders

_TRAIN = ("train", "training", "train_set", "training_set")
_TEST = ("test", "testing", "test_set", "testing_set", "val", "valid", "validation")
_LOOSE = ""  # the "folder" of files that are in none


def label_by_layout(entries: list[Entry], pattern: str | None = None) -> Listing:
    """Descend through wrapper folders; the first level that branches is the people."""
    wrappers = shared_folders(entries)
    inner = below(entries, len(wrappers))
    folders: dict[str, list[Entry]] = defaultdict(list)
    for entry in inner:
        folders[entry.name.partition("/")[0] if "/" in entry.name else _LOOSE].append(entry)

    train, test = _find(_TRAIN, folders), _find(_TEST, folders)
    if train and test:
        return _halves(folders, train, test, pattern)
    if pattern is not None:
        return label_by_pattern(inner, pattern)
    if _LOOSE not in folders:
        return Listing([_named_after(name, e) for name, files in folders.items() for e in files])
    if len(folders) > 1:
        return _without_loose(inner, folders[_LOOSE])
    if by_rule := label_by_rule(inner):
        return by_rule
    if wrappers and not is_nobody(person := wrappers[-1]):
        photos = [_named_after(person, entry) for entry in below(entries, len(wrappers) - 1)]
        return Listing(photos, [f"All images are in one folder, so they are all of {person}."])
    return Listing(inner)


def _named_after(folder: str, entry: Entry) -> Entry:
    return replace(entry, label=clean_name(folder))


def _find(spellings: tuple[str, ...], folders: dict[str, list[Entry]]) -> str | None:
    by_spelling = {name.lower().replace(" ", "_").replace("-", "_"): name for name in folders}
    return next((by_spelling[name] for name in spellings if name in by_spelling), None)


def _without_loose(entries: list[Entry], loose: list[Entry]) -> Listing:
    in_folders = [entry for entry in entries if "/" in entry.name]
    if len(loose) > len(in_folders):
        raise InputError(
            f"{len(loose)} images such as {loose[0].location} lie beside folders with "
            f"{len(in_folders)} more, such as {in_folders[0].location}, so it is unclear who is "
            "who. Give each person a folder, or use --exclude or --label-pattern."
        )
    return _leaving_out(label_by_layout(in_folders), loose, "in no person's folder")


def _halves(folders: dict[str, list[Entry]], train: str, test: str, pattern: str | None) -> Listing:
    first, second = (label_by_layout(below(folders[name], 1), pattern) for name in (train, test))
    if pattern is None and all(e.name.count("/") == 1 for e in folders[train] + folders[test]):
        # Two flat halves share one rule, though either alone may repeat no name.
        both = label_by_rule(first.entries + second.entries)
        if both:
            count = len(first.entries)
            first, second = Listing(both.entries[:count], both.notes), Listing(both.entries[count:])
    note = f"The data comes split: {train}/ is for training and {test}/ for testing."
    listing = replace(_under(train, first), notes=[note, *first.notes], test=_under(test, second))
    others = [e for name, files in folders.items() if name not in (train, test) for e in files]
    return _leaving_out(listing, others, f"outside {train}/ and {test}/")


def _under(folder: str, listing: Listing) -> Listing:
    return replace(
        listing, entries=[replace(e, name=f"{folder}/{e.name}") for e in listing.entries]
    )


def _leaving_out(listing: Listing, unused: list[Entry], reason: str) -> Listing:
    if not unused:
        return listing
    more = f" and {len(unused) - 1} more" if len(unused) > 1 else ""
    return replace(
        listing,
        notes=[*listing.notes, f"Left out, being {reason}: {unused[0].location}{more}."],
        skipped=listing.skipped + [Skipped(e.location, reason, damaged=False) for e in unused],
    )
