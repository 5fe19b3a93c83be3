"""Find tags that may be one, by spelling, artists and sound, and propose aliases for them."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from smlentf.core.arrays import Array, Views, context_of
from smlentf.core.files import write_text
from smlentf.core.names import name_key
from smlentf.core.settings import TAG_SETTINGS, Settings
from smlentf.core.tracks import PLAYLIST, Collection, Track

Listen = Callable[[Sequence[Track]], tuple[list[Track], Views]]
"""Returns those of some tracks whose features can be had, and the features."""
_FILLERS = {"music", "musik", "musique", "musica", "and", "n", "the", "genre", "mood"}
_LONGEST_SLIP = 40  # Letters. The cost of looking for slips grows with their square.
_MOST_TAGS, _TRACKS_OF_A_TAG, _MOST_HEARD = 300, 40, 3000
_ONE_VALUE = 1.2  # Tags a track. Where tracks have several, tags that go together are no synonyms.
_FEWEST_PAIRS = 50  # Of tracks, to judge a likeness of sound by.
_RELATED, _SHARED, _ALIKE, _DISTINCT = 0.3, 0.25, 0.6, 0.3
_HEAD = "# Aliases that `smlentf check` proposes. Remove or change any line that you disagree with."


class Synonyms(NamedTuple):
    tags: list[str]  # The first is the name that is proposed for them all.
    reasons: list[str]


def _words(tag: str) -> list[str]:
    """Return a tag's words without accents or fillers, and with k for c as other languages have.

    The signs that tell `A#` from `A`, or `Energy+` from `Energy-`, stay in them.
    """
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name_key(tag)))
    words = re.findall(r"(?:[^\W_]|[#♯♭+<>=*!?]|^-|-$)+", unicodedata.normalize("NFC", letters))
    words = [word for word in words if word not in _FILLERS] or words or [tag]
    return [re.sub("que|ck|c", "k", word) if len(word) > 4 else word for word in words]


def _variants(tag: str) -> set[str]:
    """Return the forms that a tag shares with its plural, other spacings and misspellings."""
    words, last = _words(tag), len(_words(re.split(r":|---", tag)[-1]))
    plain = "".join(words)
    forms = {plain, plain.removesuffix("s"), plain.removesuffix("es"), re.sub("ies$", "y", plain)}
    forms.add(re.sub(r"(?<=\w)[\s_'’-]+(?=\w)", "", re.sub(r"&|\band\b", " n ", name_key(tag))))
    # A slip of one letter, inside a word that is long enough for that to be no other word.
    for at, word in list(enumerate(words))[-last:] if len(plain) <= _LONGEST_SLIP else ():
        slips = range(1, len(word) - 1) if len(word) >= 7 and word.isalpha() else ()
        forms |= {"".join([*words[:at], word[:n], word[n + 1 :], *words[at + 1 :]]) for n in slips}
    return {form for form in forms if len(form) > 2 or form == plain}


def likely_synonyms(vocabulary: Sequence[str]) -> list[tuple[str, ...]]:
    """Return the groups of tags that are spelt so alike that no other evidence is needed."""
    with_form: dict[str, str] = {}
    group_of = {tag: {tag} for tag in vocabulary}
    for tag in vocabulary:
        for form in _variants(tag):
            joined = group_of[with_form.setdefault(form, tag)] | group_of[tag]
            group_of |= dict.fromkeys(joined, joined)
    return sorted({tuple(sorted(group)) for group in group_of.values() if len(group) > 1})


def _stems(tag: str) -> set[str]:
    """Return the starts of a tag's words, which `Classique` shares with `Classical`."""
    words = _words(re.split(r":|---", tag)[-1])
    return {word[:5] for word in words if len(word) > 2}


def _related_names(tags: Sequence[str]) -> Array:
    """Return (tags, tags): whether a word of one starts as a word of the other, or is inside it."""
    stems, texts = list(map(_stems, tags)), ["".join(_words(tag)) for tag in tags]
    inside = np.array([[any(stem in text for stem in own) for text in texts] for own in stems])
    return (inside | inside.T).astype(float)


def _sound(tracks: Sequence[Track], tags: list[str], listen: Listen) -> tuple[Array, Array]:
    """Return (tags, tags) twice: the summed likeness of pairs of their tracks, and their number.

    Only pairs by different artists count, since one artist's tracks are alike under any tag.
    """
    from smlentf.method.annotation.similarity import fit_space, kernel, place

    random, rows = np.random.default_rng(0), set()
    for column in context_of(tracks, tags, {}).positive.T:
        most = min(_TRACKS_OF_A_TAG, _MOST_HEARD // len(tags))
        rows |= set(random.permutation(np.flatnonzero(column))[:most].tolist())
    heard, views = listen([tracks[row] for row in sorted(rows)])
    if len(heard) < 2:
        return np.zeros((len(tags), len(tags))), np.zeros((len(tags), len(tags)))
    points = place(fit_space(views), views)
    artists, albums, has, _ = context_of(heard, tags, {})
    names = np.where(
        artists != "", artists, np.where(albums != "", albums, np.arange(len(heard)).astype(str))
    )
    likeness, apart = kernel(points, points), names[:, None] != names
    means = (likeness * apart).sum(axis=1) / np.maximum(apart.sum(axis=1), 1)
    centred = (likeness - means - means[:, None] + means.mean()) * apart
    return has.T @ centred @ has, has.T @ apart.astype(float) @ has


class _Evidence:
    """Weighs whether groups of one field's tags are one. A group is a row of 0 and 1 over tags."""

    def __init__(self, tracks: Sequence[Track], tags: list[str], listen: Listen) -> None:
        artists, _, has, _ = context_of(tracks, tags, {})
        names, artist_of = np.unique(artists, return_inverse=True)
        self._by_artist = np.zeros((len(names), len(tags)))
        np.add.at(self._by_artist, artist_of, has * (artists != "")[:, None])
        self._counts, self._together = has.sum(axis=0), has.T.astype(float) @ has
        self._related, self._sound = _related_names(tags), _sound(tracks, tags, listen)

    def weigh(self, groups: Array) -> tuple[dict[str, Array], Array]:
        """Return each kind of evidence as (groups, groups), from 1 up if it holds; and any veto."""
        weights = groups * self._counts / (groups @ self._counts)[:, None]
        by_artist = self._by_artist @ groups.T
        shared = by_artist.T @ (by_artist > 0) / np.maximum(by_artist.sum(axis=0), 1)[:, None]
        sums, pairs = (groups @ each @ groups.T for each in self._sound)
        within, has_pairs = np.diag(sums), np.diag(pairs)
        usual = (within + within[:, None]) / np.maximum(has_pairs + has_pairs[:, None], 1)
        is_heard = (pairs >= _FEWEST_PAIRS) & (usual > 0)
        alike = np.divide(sums, pairs * usual, out=np.zeros(sums.shape), where=is_heard)
        sizes = groups @ self._counts
        co_occur = groups @ self._together @ groups.T > 0.1 * np.minimum(sizes, sizes[:, None])
        evidence = {
            "related names": weights @ self._related @ weights.T / _RELATED,
            "shared artists": np.maximum(shared, shared.T) / _SHARED,
            "a like sound": alike / _ALIKE,
        }
        is_sure = np.minimum(has_pairs, has_pairs[:, None]) >= _FEWEST_PAIRS
        is_distinct = is_heard & is_sure & (alike < _DISTINCT)
        return evidence, co_occur | is_distinct | np.eye(len(groups), dtype=bool)


def _merged(groups: list[Synonyms], tracks: Sequence[Track], listen: Listen) -> list[Synonyms]:
    """Join groups, the surest pair first, while two kinds of evidence agree on some pair."""
    tags = [tag for group in groups for tag in group.tags]
    evidence = _Evidence(tracks, tags, listen)
    rows = np.array([np.isin(tags, group.tags) for group in groups], float)
    while len(groups) > 1:
        found, vetoed = evidence.weigh(rows)
        each = np.array(list(found.values()))
        strength = np.where(((each >= 1).sum(axis=0) > 1) & ~vetoed, each.clip(0, 2).sum(axis=0), 0)
        if not strength.any():
            break
        one, other = sorted(map(int, np.unravel_index(strength.argmax(), strength.shape)))
        reasons = [name for name, values in found.items() if values[one, other] >= 1]
        gone, kept = groups.pop(other), groups[one]
        groups[one] = Synonyms(kept.tags + gone.tags, kept.reasons + gone.reasons + reasons)
        rows[one] += rows[other]
        rows = np.delete(rows, other, axis=0)
    return groups


def _named(group: Synonyms, counts: Mapping[str, int]) -> Synonyms:
    """Put first the tag whose words most tracks' tags hold, as `Hard Rock` holds `Rock`."""
    words = {tag: set(_words(tag)) for tag in group.tags}

    def reach(tag: str) -> tuple[int, int]:
        return sum(counts[other] for other in words if words[tag] <= words[other]), counts[tag]

    return Synonyms(sorted(group.tags, key=reach, reverse=True), list(dict.fromkeys(group.reasons)))


def find_synonyms(collection: Collection, listen: Listen) -> list[Synonyms]:
    """Return the groups of tags that seem to be one, within each field."""
    counts, by_field, found = collection.tag_counts(), defaultdict(list), []
    for tag in sorted(collection.vocabulary, key=lambda tag: -counts[tag]):
        by_field[collection.field_of(tag)].append(tag)
    for field, tags in by_field.items():
        groups = [Synonyms(list(each), ["their spelling"]) for each in likely_synonyms(tags)]
        grouped, own = {tag for group in groups for tag in group.tags}, frozenset(tags)
        tracks = [track for track in collection.tracks if track.tags & own]
        if (
            field != PLAYLIST
            and len(tags) > 2
            and sum(map(counts.__getitem__, tags)) <= _ONE_VALUE * len(tracks)
        ):
            groups += [Synonyms([tag], []) for tag in tags if tag not in grouped]
            groups = _merged(groups[:_MOST_TAGS], tracks, listen) + groups[_MOST_TAGS:]
        found += [_named(group, counts) for group in groups if len(group.tags) > 1]
    return found


def _entry(old: str, new: str) -> str:
    plain = yaml.safe_dump({old: new or None}, allow_unicode=True, width=10_000).rstrip("\n")
    return f"  {plain}" if "\n" not in plain else f"  {json.dumps(old)}: {json.dumps(new)}"


def alias_lines(groups: Sequence[Synonyms], given: Mapping[str, str]) -> Iterator[str]:
    """Yield the setting `tag_aliases`, with the aliases in force and then each group's."""
    yield "tag_aliases:"
    yield from (_entry(old, new) for old, new in given.items())
    for (best, *others), reasons in groups:
        yield f"  # By {', '.join(reasons)}:"
        yield from (_entry(tag, best) for tag in others)


def write_aliases(path: Path, groups: Sequence[Synonyms], settings: Settings) -> None:
    """Write the aliases, after any other settings that decided which tags were found."""
    names = {*TAG_SETTINGS, "min_tag_tracks", "top_tags"}.intersection(settings.given)
    others = json.loads(json.dumps(settings.pick(*names - {"tag_aliases"})))
    body = yaml.safe_dump(others, allow_unicode=True) if others else ""
    body += "".join(f"{line}\n" for line in alias_lines(groups, settings.tag_aliases))
    write_text(path, f"{_HEAD}\n{body}")
