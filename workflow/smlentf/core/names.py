"""Bring the names that users write into one form."""

import unicodedata
from functools import lru_cache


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
