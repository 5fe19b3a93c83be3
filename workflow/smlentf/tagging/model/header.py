"""Define what a model file says of itself. docs/formats.md describes each field."""

from typing import Annotated, Any

import msgspec

Positive = Annotated[int, msgspec.Meta(ge=1)]


class TagQuality(msgspec.Struct, frozen=True, omit_defaults=True):
    """Holds a tag's quality on held-out tracks. None means undefined."""

    tag: str
    tracks: int
    roc_auc: float | None
    average_precision: float | None
    precision: float | None
    recall: float | None
    # From this probability up, or this score if there are none, the tag is filled in.
    threshold: float | None = None
    threshold_precision: float | None = None
    threshold_recall: float | None = None


class Yield(msgspec.Struct, frozen=True):
    """Says how much an option of `tag` would write on held-out tracks by new artists."""

    option: str  # Empty for the default.
    reached: float  # The share of the tracks that get some tag.
    precision: float | None


class Provenance(msgspec.Struct, frozen=True):
    smlentf: str
    numpy: str
    table: str
    folds: int
    seed: int


class TrainingRecord(msgspec.Struct, frozen=True):
    """Says how a model was made, so that it can be made again in the same way."""

    settings: dict[str, Any]  # Those that are not the system's own.
    sources: list[str]  # Their names, without their folders.
    answers: str  # A hash of the answers that were read.
    recordings: list[str]  # The start of each training track's audio hash, in order.
    # The heading that its table gave each field or name, and what joined the tags under it.
    columns: dict[str, tuple[str, str]] = {}


class Header(msgspec.Struct, frozen=True, omit_defaults=True):
    system: str
    k: int
    settings: dict[str, Any]
    vocabulary: Annotated[list[str], msgspec.Meta(min_length=1)]
    views: dict[str, list[Positive]]
    tracks: list[tuple[str, str, str]]  # Id, artist and title.
    probabilities: bool
    usual_tags: Positive
    quality: list[TagQuality]
    provenance: Provenance
    plugins: list[str] = []  # The packages that its system comes from. Only ever shown.
    part_versions: dict[str, int] = {}  # By KIND/NAME, for the parts that are past version 1.
    recipe: str = ""  # For a variant: the system that it changes.
    features: list[str] = []  # For a variant: its feature sets.
    tables: list[str] = []  # The named tables of embeddings that it reads.
    recordings: list[str] = []  # Of the training tracks: the start of each audio stream's hash.
    # A file of version 1 has none of these.
    fields: list[str] = []  # That each tag was learned in.
    min_precision: float | None = None  # That the thresholds were set for.
    uses_context: bool = False
    by_passages: bool = False  # Whether a varied track is judged by its passages.
    known_artist_quality: list[TagQuality] = []  # `quality` is for new artists, by sound alone.
    training: TrainingRecord | None = None  # Versions 1 and 2 lack this.
    yields: list[Yield] = []  # The default first.
    unmeasured: list[str] = []  # The tags whose figures are too low, since blanks stood in for no.
