"""Choose which playlists are tags, and name them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from smlentf.core.errors import some
from smlentf.core.names import matches, name_key, tidy
from smlentf.library.exports import Playlist

_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sept?(ember)?|oct(ober)?|"
    "nov(ember)?|dec(ember)?"
)
_NO_TAG = re.compile(
    rf"\b(19|20)\d\d(?!'?s)\b|\b\d\d?[-./]\d\d?[-./]\d\d\b|\b20\d{{6}}\b|\b({_MONTHS}) '?\d\d?\b"
    r"|\b(to ?(do|sort|label|tag|check|buy|listen)|unsorted|untagged|inbox|te?mp|test|wip|untitled"
    r"|copy|backup|imports?|downloads?|history|recently|gigs?|wedding|preparation|maybe)\b"
    r"|(^|/)(new|old|new playlist|playlist) ?\(?\d*\)?$"
)


def unique_names(paths: Sequence[tuple[str, ...]]) -> list[str]:
    """Name each playlist, with as many of its folders as it needs to differ from the others."""
    keys = [tuple(map(name_key, path)) for path in paths]
    ending_in = defaultdict(set)
    for key in keys:
        for depth in range(1, len(key) + 1):
            ending_in[key[-depth:]].add(key)

    def depth_of(key: tuple[str, ...]) -> int:
        return next((n for n in range(1, len(key)) if len(ending_in[key[-n:]]) == 1), len(key))

    return ["/".join(map(tidy, path[-depth_of(key) :])) for path, key in zip(paths, keys)]


def _fits(playlist: Playlist, pattern: str) -> bool:
    """Match a pattern against the playlist's name, with any number of its folders before it."""
    names = playlist.names
    return any(matches("/".join(names[at:]), pattern) for at in range(len(names)))


def _is_chosen(playlist: Playlist, patterns: Sequence[str]) -> bool:
    if any(_fits(playlist, each[1:]) for each in patterns if each.startswith("!")):
        return False
    wanted = [each for each in patterns if not each.startswith("!")]
    if playlist.is_automatic:
        return any(_fits(playlist, each) for each in wanted if "*" not in each)
    return not wanted or any(_fits(playlist, each) for each in wanted)


def chosen_playlists(
    playlists: Sequence[Playlist], patterns: Sequence[str]
) -> dict[str, list[str]]:
    """Return the keys of each chosen playlist's tracks, by its name as a tag.

    A smart or built-in playlist is chosen only by its whole name.
    """
    chosen = [each for each in playlists if each.keys and _is_chosen(each, patterns)]
    found: dict[str, list[str]] = defaultdict(list)
    for name, playlist in zip(unique_names([each.names for each in chosen]), chosen):
        found[name] += playlist.keys
    return found


def playlist_notes(
    playlists: Sequence[Playlist], patterns: Sequence[str], tags: Iterable[str]
) -> list[str]:
    """Return warnings about the playlists that were passed over, or that seem to be no tags."""
    notes = []
    automatic = [p.names[-1] for p in playlists if p.is_automatic and not _is_chosen(p, patterns)]
    if automatic and not patterns:
        notes.append(
            f"{len(automatic)} smart or built-in list(s) are skipped: {some(automatic, 3)}."
        )
    idle = [
        each for each in patterns if not any(_fits(p, each.removeprefix("!")) for p in playlists)
    ]
    if idle:
        examples = some(["/".join(each.names) for each in playlists], 3) or "none"
        notes.append(f"No playlist matches {some(idle)}, in `playlists`; it has {examples}.")
    if doubtful := [tag for tag in tags if _NO_TAG.search(name_key(tag).replace("_", " "))]:
        notes.append(
            f"{len(doubtful)} playlist(s) look like dates, events or work in progress, and would "
            f"make the others harder to learn: {some(doubtful)}. Pick yours with --config "
            "'playlists=FOLDER/*', or leave some out with 'playlists=!PATTERN'."
        )
    return notes
