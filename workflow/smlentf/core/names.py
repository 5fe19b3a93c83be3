"""Bring the names that users write into one form, and list those that say nothing."""

import re
import unicodedata
from fnmatch import fnmatchcase
from functools import lru_cache

_CATEGORY = re.compile(r"(genre|mood)(?::|---)\s*(\S.*)", re.IGNORECASE)
ZEROED_GENRE = "(0)"  # An ID3v1 genre that was never set is read under this name.
PLACEHOLDERS = (
    *("various artists", "various", "va", "v/a", "verschiedene interpreten", "artistes divers"),
    *("varios artistas", "artisti vari", "no artist", "artist", "album", "genre", "no genre"),
    *("unknown", "unknown artist", "unknown album", "unknown album (*", "unknown genre"),
    *("unbekannt", "unbekannter interpret", "unbekanntes album", "inconnu", "artiste inconnu"),
    *("album inconnu", "desconocido", "artista desconocido", "other", "none", "n/a", "undefined"),
    *("(255)", ZEROED_GENRE, "-", "?"),
    # Programs that download videos write their category as the genre.
    *("genre: music", "genre: entertainment", "genre: gaming", "genre: education"),
    *("people & blogs", "film & animation", "howto & style", "science & technology"),
    *("news & politics", "travel & events", "autos & vehicles", "pets & animals"),
    "nonprofits & activism",
)


@lru_cache(2**14)
def tidy(text: str) -> str:
    """Return a name with one form of accents, single spaces, and no invisible characters."""
    if not text.isprintable():
        text = "".join(
            " " if c.isspace() else c
            for c in text
            if c.isspace() or (c not in "\ufeff\u200b" and unicodedata.category(c) != "Cc")
        )
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(2**14)
def name_key(text: str) -> str:
    """Return a key that is equal for names that differ only in case, spacing or letter width."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def matches(name: str, pattern: str) -> bool:
    """Tell whether a name fits a pattern in any letter case. Only `*` is special, as any text."""
    return fnmatchcase(name_key(name), re.sub(r"[\[?]", r"[\g<0>]", name_key(pattern)))


def category_of(tag: str) -> tuple[str, str]:
    """Return the field that a tag's name starts with, if any, and the rest of the name."""
    parts = _CATEGORY.fullmatch(tag)
    return (parts[1].lower(), parts[2]) if parts else ("", tag)
