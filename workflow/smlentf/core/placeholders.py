"""List the words that rippers, shops and players write where they have nothing to say."""

ZEROED_GENRE = "(0)"  # An ID3v1 genre that was never set is read under this name.
PLACEHOLDERS = (
    *("various artists", "various", "va", "v/a", "verschiedene interpreten", "artistes divers"),
    *("varios artistas", "artisti vari", "no artist", "artist", "album", "genre", "no genre"),
    *("unknown", "unknown artist", "unknown album", "unknown album (*", "unknown genre"),
    *("unbekannt", "unbekannter interpret", "unbekanntes album", "inconnu", "artiste inconnu"),
    *("album inconnu", "desconocido", "artista desconocido", "other", "none", "n/a", "undefined"),
    *("(255)", ZEROED_GENRE, "-", "?"),
)
