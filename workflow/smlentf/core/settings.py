"""Define how a setting is declared, and the settings that belong to no single part of a system."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from smlentf.core.placeholders import PLACEHOLDERS

PRESETS = ("demo", "cal500", "magnatagatune", "mtg-jamendo")
Ranking = Literal["distinctive", "likely"]
L1Solver = Literal["auto", "active-set", "cvxpy"]
Projection = Literal["transpose", "pinv"]
Convention = Literal["precision", "precision_present", "precision_predicted"]
Metric = Literal[
    "precision",
    "precision_present",
    "precision_predicted",
    "recall",
    "f1",
    "f1_present",
    "f1_predicted",
    "roc_auc",
    "average_precision",
    "average_precision_pooled",
    "precision_at_10",
    "track_precision",
]


class Setting:
    """Annotates a field with its meaning, and with limits in the words of JSON Schema.

    A `local` setting describes this machine, so it is kept out of models. A `path` is local too,
    and is made absolute.
    """

    def __init__(
        self, meaning: str, *, local: bool = False, path: bool = False, **limits: float | str
    ) -> None:
        self.meaning, self.local, self.path, self.limits = meaning, local or path, path, limits


ELSEWHERE = Setting("")
"""Annotates a part's field that has a default, and yet takes another's setting."""


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Holds the settings in force. `systems.configure.resolve` makes them."""

    collection: Annotated[
        str,
        Setting(
            "A table, folder, playlist or export; or demo, cal500, magnatagatune or mtg-jamendo.",
            local=True,
            minLength=1,
        ),
    ] = "demo"
    more_sources: Annotated[
        tuple[str, ...],
        Setting("Further ones, such as playlists, joined to it by file.", path=True),
    ] = ()
    collection_name: Annotated[
        str | None,
        Setting("For captions and the report. null: the table's folder and name.", minLength=1),
    ] = None
    results: Annotated[
        str | None, Setting("The output folder. null: results/<the collection's name>.", path=True)
    ] = None
    data_dir: Annotated[
        str | None, Setting("A preset's local copy. null: download it (CAL500 only).", path=True)
    ] = None
    weights: Annotated[
        str | None,
        Setting("A folder with the pretrained networks' package. null: pip fetches it.", path=True),
    ] = None
    download_url: Annotated[
        str | None,
        Setting("Where a preset's archives are, such as a mirror.", pattern="^https?://"),
    ] = None
    jamendo_subset: Annotated[
        Literal["top50tags", "genre", "instrument", "moodtheme", "all"],
        Setting("mtg-jamendo's tags. Or genre, instrument, moodtheme or all."),
    ] = "top50tags"
    jamendo_split: Annotated[
        int, Setting("Which of mtg-jamendo's five splits to use.", minimum=0, maximum=4)
    ] = 0
    demo_tracks: Annotated[
        int, Setting("The size of the synthetic demo.", minimum=6, maximum=10_000)
    ] = 100
    tag_columns: Annotated[
        tuple[str, ...],
        Setting(
            "Columns or fields of tags. []: `tags`, `tag`, 0/1 columns; genre, mood, grouping."
        ),
    ] = ()
    tag_separator: Annotated[
        str,
        Setting(
            'Between tags in a cell. auto: ";", or else the one that the column holds.', minLength=1
        ),
    ] = "auto"
    value_separator: Annotated[
        str | None,
        Setting(
            'Joins the tags written to a field. null: separate values if possible, or else "; ".',
            local=True,
            minLength=1,
        ),
    ] = None
    tag_threshold: Annotated[
        float,
        Setting("A graded tag counts as true from this weight up.", exclusiveMinimum=0, maximum=1),
    ] = 0.5
    tag_aliases: Annotated[
        dict[str, str],
        Setting("Merge or drop tags, such as {hip hop: hip-hop, '*rock': rock, misc: null}."),
    ] = {}
    placeholders: Annotated[
        tuple[str, ...], Setting("Artists, albums and tags that are read as blank. []: none.")
    ] = PLACEHOLDERS
    playlists: Annotated[
        tuple[str, ...],
        Setting("Which of an export's playlists are tags, such as [Crates/*, '!*old*']. []: all."),
    ] = ()
    blank: Annotated[
        Literal["unknown", "no"],
        Setting("What a blank field says of its tags, where there are several fields. Or no."),
    ] = "unknown"
    decisions: Annotated[
        str | None,
        Setting(
            "Your answers from `smlentf review`. null: those beside the model, if any.", path=True
        ),
    ] = None
    encoding: Annotated[
        str | None,
        Setting(
            "Of a text table, such as shift_jis. null: UTF-8, UTF-16 or else Windows-1252.",
            local=True,
        ),
    ] = None
    path_prefixes: Annotated[
        dict[str, str],
        Setting(
            r"Where another machine's paths are here, such as {'C:\Music': /mnt/music}.",
            path=True,
            minLength=1,
        ),
    ] = {}
    min_tag_tracks: Annotated[
        int, Setting("Leave out tags with fewer tracks than this.", minimum=1)
    ] = 1
    top_tags: Annotated[
        int | None, Setting("Keep only this many of the commonest tags.", minimum=2)
    ] = None
    skip_bad_tracks: Annotated[
        bool, Setting("Leave out and list tracks that cannot be analysed, and go on.")
    ] = False
    folds: Annotated[
        int,
        Setting(
            "Grouped by artist. A `fold` or `split` column is used instead, if there is one.",
            minimum=2,
            maximum=100,
        ),
    ] = 10
    seed: Annotated[
        int, Setting("For the folds and every random start.", minimum=0, maximum=2**32 - 1)
    ] = 0
    repeats: Annotated[
        int, Setting("Cross-validate again with seed + 1, seed + 2, ...", minimum=1, maximum=100)
    ] = 1

    systems: Annotated[
        tuple[str, ...],
        Setting(
            "`all` is every system with no download. smlentf+kernel swaps the annotator.",
            minItems=1,
        ),
    ] = ("smlentf", "mle", "frequent", "random", "upper-bound")
    variants: Annotated[
        dict[str, dict[str, Any]],
        Setting("Changed systems, such as {linear: {system: smlentf, hair_cell: false}}."),
    ] = {}
    scores: Annotated[
        str | dict[str, str] | None,
        Setting("Another tagger's predictions, or several: {cnn: a.csv, vit: b.csv}.", path=True),
    ] = None
    dimensions: Annotated[tuple[int, ...], Setting("The values of k.", minItems=1, minimum=1)] = (
        10,
        25,
        50,
        75,
        100,
        125,
        150,
        175,
    )
    lambda_sweep: Annotated[
        tuple[float, ...],
        Setting(
            "More values of lambda; each adds a system such as smlentf@5.",
            minimum=0,
            maximum=100_000,
        ),
    ] = ()
    model_system: Annotated[
        str | None,
        Setting("For the target `model`. null: cortical if it is in `systems`, else the first."),
    ] = None
    untagged: Annotated[
        str | None, Setting("For the target `tags`: the source whose music is tagged.", path=True)
    ] = None
    model: Annotated[
        str | None, Setting("For the target `tags`: a model file. null: train one.", path=True)
    ] = None

    tracks_per_job: Annotated[
        int | Literal["auto"],
        Setting(
            "auto: 1; up to 100 on a cluster, past about 200 tracks, and for MFCCs.", minimum=1
        ),
    ] = "auto"
    excerpt_seconds: Annotated[
        float | None, Setting("Analyse only the middle of each track. null: all of it.", minimum=3)
    ] = None
    listen_seconds: Annotated[
        float | None,
        Setting(
            "Decode only this much of each track, in evenly spaced parts, such as 90.", minimum=15
        ),
    ] = None
    beta: Annotated[
        float, Setting("The weight of the l1 graph in M.", minimum=0, maximum=100_000)
    ] = 0.5
    l1_solver: Annotated[
        L1Solver, Setting("The faster of our two. Or active-set, or cvxpy: the slow reference.")
    ] = "auto"
    projection: Annotated[Projection, Setting("D = P'Y. Or pinv: D = pinv(P) Y.")] = "transpose"
    tags_per_track: Annotated[
        int, Setting("Unless you give it, a model gives no more than your tracks have.", minimum=1)
    ] = 10
    ranking: Annotated[Ranking, Setting("Or likely. `smlentf tag` defaults to likely.")] = (
        "distinctive"
    )
    context: Annotated[
        bool | None,
        Setting("Use artist, album and known tags. null: models do, and comparisons do not."),
    ] = None
    min_precision: Annotated[
        float,
        Setting(
            "A model fills in a tag only where it should be right this often.",
            exclusiveMinimum=0,
            exclusiveMaximum=1,
        ),
    ] = 0.8
    figure_precision: Annotated[
        Convention, Setting("The convention shown. Or precision_present, precision_predicted.")
    ] = "precision"
    table_columns: Annotated[
        tuple[Metric, ...],
        Setting("Of summary.csv, for the tables. []: precision, recall, F1, ROC-AUC, pooled AP."),
    ] = ()

    of_parts: dict[str, Any] = {}  # The values of the settings that parts declare, by name.
    given: tuple[str, ...] = ()  # The settings that the user or a preset named.

    def values(self) -> dict[str, Any]:
        """Return every setting by its name, in types that JSON can hold."""
        values: dict[str, Any] = msgspec.to_builtins(self)
        del values["given"]
        of_parts: dict[str, Any] = values.pop("of_parts")
        return values | of_parts

    def pick(self, *names: str) -> dict[str, Any]:
        values = self.values()
        return {name: values[name] for name in names}

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """Return a copy with some values replaced. They must already have been checked."""
        fields = msgspec.structs.asdict(self)
        own = {name: value for name, value in values.items() if name in fields}
        of_parts = self.of_parts | {name: values[name] for name in values.keys() - own.keys()}
        given = sorted({*self.given, *values})
        return msgspec.convert({**fields, **own, "of_parts": of_parts, "given": given}, Settings)

    @property
    def preset(self) -> str:
        """Return the name of the preset, or "" if the collection is the user's own."""
        return self.collection if self.collection in PRESETS else ""

    @property
    def preset_part(self) -> str:
        """Return a suffix that tells MTG-Jamendo's subsets and splits from the usual one."""
        part = f"-{self.jamendo_subset}-{self.jamendo_split}"
        return part if self.preset == "mtg-jamendo" and part != "-top50tags-0" else ""

    @property
    def outside_scores(self) -> dict[str, str]:
        """Return the file of each table of outside predictions, by its name as a system."""
        return {"outside": self.scores} if isinstance(self.scores, str) else self.scores or {}

    @property
    def results_folder(self) -> Path:
        only_tags = self.untagged and "collection" not in self.given
        name = Path(str(self.untagged if only_tags else self.collection)).stem
        return Path(self.results or f"results/{name}{self.preset_part}").absolute()


TAG_SETTINGS = (
    *("tag_columns", "tag_separator", "tag_threshold", "tag_aliases", "blank"),
    *("placeholders", "playlists"),
)
"""Names the settings for reading a table's tags. A model keeps them to fill that table later."""
