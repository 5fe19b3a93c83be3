"""One form for the names that users write."""

import unicodedata
from functools import lru_cache


def tidy(text: str) -> str:
    """One form for accents, single spaces, and no invisible characters."""
    if not text.isprintable():
        text = "".join(
            " " if c.isspace() else c
            for c in text
            if c.isspace() or (c not in "\ufeff\u200b" and unicodedata.category(c) != "Cc")
        )
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(2**14)
def name_key(text: str) -> str:
    """Equal for names that differ only in case, spacing and the width of letters."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()
