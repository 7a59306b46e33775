"""Take people's names from file names."""

import re
from collections.abc import Sequence
from dataclasses import replace

from eigenfaces.errors import InputError
from eigenfaces.io.entries import Entry, Listing
from eigenfaces.io.formats import IMAGE_SUFFIX
from eigenfaces.io.names import clean_name
from eigenfaces.io.paths import file_name

# Tried in this order, on the file name without its image extension.
_RULES = {
    "the part before the last number": r"(?P<name>.*?[^ _.-])[ _.-]+\(?\d+\)?",
    "the code at the start": r"(?P<name>[^\W\d_]+\d+)([ _.-].*)?",
    "the part before the first dot": r"(?P<name>[^.]{2,})\.(?P<pose>\D+)",
    "the part before the number": r"(?P<name>\D*[^\W\d_])[ _.-]*\(?\d+\)?",
}
_CAMERA_FILE = re.compile(
    r"(?i:_?(img|dsc[a-z]?|mg|pxl|mvimg|vid|dji|gopr|cimg|imgp|imag|pict|fb_img|vlcsnap|signal"
    r"|screen ?shot|whatsapp image|photo on))[ _.-]*\d"
    r"|(SAM|WIN|WP)_\d{4}|[A-Z]{1,2}\d{6,7}$"
    r"|(\D*[ _-])?(19|20)\d\d[_.-]?[01]\d[_.-]?[0-3]\d[ _T.-]\d\d"  # a date and time
)
# What browsers and file managers add to a second "Ada_2".
_COPY = re.compile(r"(?<=\d)( ?\(\d+\)|( -)? copy( \(?\d+\)?)?)$", re.IGNORECASE)
_NOBODY = re.compile(
    r"(im(age|g)|photo|pic(ture)?|face|frame|scan|capture|snapshot|crop|sample|file|download"
    r"|untitled|copy|data(set)?|train(ing)?|test(ing)?|probe|raw|aligned|cropped|unlabell?ed"
    r"|jpe?g|png|pgm|dcim)s?|(19|20)\d\d[_.-][01]\d([_.-][0-3]\d)?",
    re.IGNORECASE,
)


def is_nobody(name: str) -> bool:
    """Whether a name only says what kind of file this is, as "images" does."""
    return bool(_NOBODY.fullmatch(name))


def label_by_rule(entries: Sequence[Entry]) -> Listing | None:
    """Label by the first rule that fits every file, gives two or more names and repeats one."""
    stems = [IMAGE_SUFFIX.sub("", file_name(entry.name)) for entry in entries]
    if any(map(_CAMERA_FILE.match, stems)):
        return None
    originals = stems
    if sum(bool(_COPY.search(stem)) for stem in stems) < len(stems) / 2:  # else it is the counter
        originals = [_COPY.sub("", stem) for stem in stems]
    for description, pattern in _RULES.items():
        matches = [match for stem in originals if (match := re.fullmatch(pattern, stem))]
        names = [match["name"].strip() for match in matches]
        people = set(names)
        if len(names) < len(stems) or not all(people) or any(map(is_nobody, people)):
            continue
        # Poses come again (ada.happy, bob.happy); surnames do not (ada.lovelace, ada.yonath).
        poses = [match["pose"] for match in matches if "pose" in match.re.groupindex]
        if 2 <= len(people) < len(set(stems)) and len(set(poses)) <= len(poses) / 2:
            return _labelled(entries, names, f"the file names, as {description}")
    return None


def label_by_pattern(entries: Sequence[Entry], pattern: str) -> Listing:
    """Label by the user's regular expression: its first group, or else all that it matches."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(
            f"The label pattern '{pattern}' is no regular expression ({error}). "
            "Write one such as '^([a-z]+)_'."
        ) from None
    group = expression.groupindex.get("label", min(1, expression.groups))
    names = []
    for entry in entries:
        match = expression.search(entry.name if "/" in pattern else file_name(entry.name))
        if not (match and match[group] and match[group].strip()):
            raise InputError(
                f"The label pattern '{pattern}' finds no name in {entry.location}. "
                "Change the pattern, or leave the file out with --exclude."
            )
        names.append(match[group])
    return _labelled(entries, names, f"the label pattern '{pattern}'")


def _labelled(entries: Sequence[Entry], names: Sequence[str], origin: str) -> Listing:
    labelled = [replace(e, label=clean_name(n)) for e, n in zip(entries, names, strict=True)]
    note = f"Names come from {origin}: {labelled[0].name} is {labelled[0].label}."
    return Listing(labelled, [note])
