"""Define the starter vocabulary: words that the pretrained networks can give with no training.

A word's strength is a sum and difference of the logarithms of some of the networks' own tags. A
slope and an offset turn that into a probability, and the genres share theirs by a softmax. Those
two numbers and a threshold for each word are fitted by benchmarks/starter.py.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy

from smlentf.core.arrays import Array, Scores, Views
from smlentf.core.names import name_key

CALIBRATION = Path(__file__).with_name("starter.json")
# These are the networks' tags, in the order of their outputs.
_MSD = (
    "rock pop alternative indie electronic female_vocalists dance 00s alternative_rock jazz "
    "beautiful metal chillout male_vocalists classic_rock soul indie_rock mellow electronica "
    "80s folk 90s chill instrumental punk oldies blues hard_rock ambient acoustic experimental "
    "female_vocalist guitar hip-hop 70s party country easy_listening sexy catchy funk electro "
    "heavy_metal progressive_rock 60s rnb indie_pop sad house happy"
).split()
_MTT = (
    "guitar classical slow techno strings drums electronic rock fast piano ambient beat violin "
    "vocal synth female indian opera male singing vocals no_vocals harpsichord loud quiet flute "
    "woman male_vocal no_vocal pop soft sitar solo man classic choir voice new_age dance "
    "male_voice female_vocal beats harp cello no_voice weird country metal female_voice choral"
).split()
_OUTPUTS = [*(f"msd/{tag}" for tag in _MSD), *(f"mtt/{tag}" for tag in _MTT)]
_FLOOR = 1e-5
_AGAINST_CLASSICAL = 2.0  # The first network has no such tag, and calls that music jazz or folk.
_USUAL_SPREAD = 2.0  # This is roughly the deviation of a word's log-odds between tracks.


class Word(NamedTuple):
    """Defines a starter word, and the other names that people have for it."""

    name: str
    field: str
    formula: str  # It lists outputs of the networks. One with a minus sign counts against the word.
    synonyms: tuple[str, ...] = ()


WORDS = (
    Word("blues", "genre", "msd/blues"),
    Word("classical", "genre", "mtt/classical mtt/classic"),
    Word("country", "genre", "msd/country mtt/country"),
    Word(
        "electronic",
        "genre",
        "msd/electronic msd/electronica mtt/electronic mtt/techno",
        ("electronica",),
    ),
    Word("folk", "genre", "msd/folk"),
    Word("hip-hop", "genre", "msd/hip-hop", ("hip hop", "hiphop", "rap", "hip-hop/rap")),
    Word("jazz", "genre", "msd/jazz"),
    Word("metal", "genre", "msd/metal msd/heavy_metal mtt/metal", ("heavy metal",)),
    Word("new age", "genre", "mtt/new_age msd/ambient"),
    Word("pop", "genre", "msd/pop mtt/pop"),
    Word("rock", "genre", "msd/rock mtt/rock", ("pop/rock",)),
    Word("soul", "genre", "msd/soul msd/rnb", ("r&b", "rnb", "r&b/soul")),
    Word(
        "aggressive",
        "mood",
        "msd/metal msd/punk mtt/loud mtt/metal -msd/mellow -mtt/soft -msd/easy_listening",
        ("angry", "hostile", "harsh", "fierce"),
    ),
    Word(
        "calm",
        "mood",
        "msd/mellow mtt/soft mtt/slow mtt/quiet -mtt/loud -mtt/fast",
        (
            *("calmness", "calming", "calm/peaceful", "peaceful", "soothing", "gentle"),
            *("relaxed", "relaxing", "soft/quiet", "mellow", "laid-back/mellow"),
        ),
    ),
    Word(
        "happy",
        "mood",
        "msd/happy msd/party msd/oldies mtt/fast -msd/sad -msd/metal -mtt/slow -mtt/ambient",
        ("cheerful", "joyous", "joyful", "joyful activation", "bright", "fun"),
    ),
    Word(
        "sad",
        "mood",
        "msd/sad msd/beautiful mtt/slow -msd/happy -msd/party -mtt/fast",
        ("sadness", "somber", "sombre", "melancholy", "gloomy"),
    ),
    Word(
        "instrumental",
        "voice",
        "msd/instrumental mtt/no_vocals mtt/no_voice -mtt/vocal -mtt/vocals -mtt/singing",
        ("no vocals",),
    ),
    Word(
        "vocal",
        "voice",
        "mtt/vocal mtt/vocals mtt/singing -msd/instrumental -mtt/no_vocals -mtt/no_voice",
        ("vocals",),
    ),
    Word("choir", "instrument", "mtt/choir mtt/choral", ("choirs",)),
    Word("drums", "instrument", "mtt/drums", ("drum kit", "kit", "percussion")),
    Word("flute", "instrument", "mtt/flute", ("flutes",)),
    Word("guitar", "instrument", "mtt/guitar", ("guitars",)),
    Word("piano", "instrument", "mtt/piano"),
    Word(
        "strings",
        "instrument",
        "mtt/strings mtt/violin mtt/cello",
        ("violin", "violins", "cello", "cellos"),
    ),
    Word("synth", "instrument", "mtt/synth", ("synths", "synthesizer", "synthesiser")),
)
IS_GENRE = np.array([word.field == "genre" for word in WORDS])
# The networks have no tag for these sounds, so the terms were picked one by one to tell generated
# examples from music. Each formula has the strength above which a sound is not music.
_OTHER_SOUNDS = {
    "speech": (
        "msd/00s msd/experimental msd/party mtt/harp -msd/90s -msd/catchy -mtt/no_vocals "
        "-mtt/no_vocal -mtt/no_voice -mtt/quiet -mtt/sitar -mtt/solo",
        2.0,
    ),
    "noise": (
        "msd/00s msd/folk mtt/loud mtt/cello mtt/no_voice -msd/alternative_rock -mtt/flute "
        "-msd/male_vocalists -msd/female_vocalist -mtt/no_vocals -mtt/no_vocal -mtt/country",
        1.4,
    ),
    "tone": (
        "msd/female_vocalists msd/experimental msd/party msd/catchy msd/happy mtt/quiet "
        "-msd/beautiful -msd/80s -msd/guitar -msd/sexy -mtt/no_vocals -mtt/dance",
        0.42,
    ),
}
_COLUMNS = {name: at for at, word in enumerate(WORDS) for name in (word.name, *word.synonyms)}


def column_of(tag: str, field: str = "") -> int | None:
    """Return the place of the word that a tag stands for, as `genre: Rap` does for hip-hop."""
    category, _, name = name_key(tag).replace("---", ":").rpartition(":")
    column = _COLUMNS.get(name.strip())
    # As a genre, Vocal or Piano is a shelf in a shop, and most music with a voice is not on it.
    if column is not None and "genre" in (category, field) and WORDS[column].field != "genre":
        return None
    return column


@cache
def _weights(formula: str) -> Array:
    """Return the weight of each output of the networks in a formula."""
    weights = np.zeros(len(_OUTPUTS))
    for term in (terms := formula.split()):
        sign = -1 if term.startswith("-") else 1
        weights[_OUTPUTS.index(term.removeprefix("-"))] = sign / len(terms)
    return weights


def _outputs(views: Views) -> list[Array]:
    """Return the networks' tags from the features of `pretrained`, alone or fused with others."""
    own = {name.removeprefix("pretrained."): view for name, view in views.items()}
    return [own[name] for name in ("msd_tags", "mtt_tags") if name in own]


def can_score(views: Views) -> bool:
    """Tell whether some features include the networks' tags."""
    return [view.shape[1:] for view in _outputs(views)] == [(len(_MSD),), (len(_MTT),)]


def _applied(formulas: Iterable[str], outputs: Array) -> Array:
    return np.log(outputs + _FLOOR) @ np.column_stack(list(map(_weights, formulas)))


def strengths(views: Views) -> Array:
    """Return each word's strength in each track, before calibration."""
    outputs = np.hstack(_outputs(views)).astype(float)
    found = _applied((word.formula for word in WORDS), outputs)
    not_classical = np.log(1 + _FLOOR - outputs[:, [_OUTPUTS.index("mtt/classical")]])
    are_rivals = IS_GENRE & (np.arange(len(WORDS)) != _COLUMNS["classical"])
    return found + _AGAINST_CLASSICAL * not_classical * are_rivals


def strangeness(views: Views) -> Array:
    """Return how far each track is past the limit of music, as speech, as noise and as a tone."""
    formulas, limits = zip(*_OTHER_SOUNDS.values())
    found = _applied(formulas, np.hstack(_outputs(views)).astype(float)) - np.array(limits)
    # Staccato music has the pauses of speech, but no voice.
    found[:, 0] = np.minimum(found[:, 0], strengths(views)[:, _COLUMNS["vocal"]])
    return found


class Calibration(NamedTuple):
    """Holds three numbers for each word. One that is only for searching has no finite threshold."""

    slopes: Array
    offsets: Array
    thresholds: Array

    def probabilities(self, strengths: Array) -> Array:
        """Return each word's probability. The genres compete, also with one that has no word."""
        log_odds = self.slopes * strengths + self.offsets
        found, genres = (
            scipy.special.expit(log_odds),
            np.pad(log_odds[:, IS_GENRE], ((0, 0), (0, 1))),
        )
        found[:, IS_GENRE] = scipy.special.softmax(genres, axis=1)[:, :-1]
        return found


@cache
def calibration() -> Calibration:
    """Return the calibration that is shipped."""
    stored = json.loads(CALIBRATION.read_bytes())
    numbers = np.array([stored[word.name] for word in WORDS], float).T
    return Calibration(*np.nan_to_num(numbers, nan=np.inf))


def log_odds(views: Views) -> Array:
    """Return each word's log-odds in each track."""
    return scipy.special.logit(
        calibration().probabilities(strengths(views)).clip(_FLOOR, 1 - _FLOOR)
    )


def scores(views: Views) -> Scores:
    """Return each word's score and probability in each track."""
    found = log_odds(views)
    return Scores(found / _USUAL_SPREAD, scipy.special.expit(found))


def prior(tag: str, views: Views) -> Array | None:
    """Return the starter's log-odds that some tracks have a tag, if it knows the tag."""
    if (column := column_of(tag)) is None or not can_score(views):
        return None
    return log_odds(views)[:, column]
