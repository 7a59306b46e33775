"""Find installed fonts for the scripts that the default one lacks."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

DEFAULT = "DejaVu Sans"  # ships with matplotlib, and has Latin, Greek, Cyrillic, Hebrew and Arabic


def families_for(text: str) -> list[str]:
    """The default family, then one for each character that needs another."""
    found = (_family_with(character) for character in text if not character.isascii())
    return list(dict.fromkeys([DEFAULT, *filter(None, found)]))


@cache
def _family_with(character: str) -> str | None:
    for family, path in _upright_fonts():
        with suppress(OSError, RuntimeError):  # removed or damaged since matplotlib listed it
            if FT2Font(path).get_char_index(ord(character)):
                return family
    return None


@cache
def _upright_fonts() -> list[tuple[str, str]]:
    """Each family's name and file: the default first, then those without serifs."""
    files = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        # Last Resort has a placeholder for every character.
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
    }
    return sorted(files.items(), key=lambda font: (font[0] != DEFAULT, "Sans" not in font[0], font))
