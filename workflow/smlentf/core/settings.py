"""Define how a setting is declared, and the settings that belong to no single part of a system."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from smlentf.core.names import PLACEHOLDERS

PRESETS = ("demo", "cal500", "magnatagatune", "mtg-jamendo")
Ranking = Literal["distinctive", "likely"]
L1Solver = Literal["auto", "active-set", "cvxpy"]
Projection = Literal["transpose", "pinv"]
Pooling = Literal["mean", "mean_std", "max"]
Convention = Literal["precision", "precision_present", "precision_predicted"]
Metric = Literal[
    "precision",
    "precision_present",
    "precision_predicted",
    "recall",
    "f1",
    "f1_present",
    "f1_predicted",
    "f1_thresholded",
    "roc_auc",
    "average_precision",
    "average_precision_pooled",
    "precision_at_10",
    "track_precision",
]


class Setting:
    """Annotates a field with its meaning, and with limits as `msgspec.Meta` takes them.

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
            "The tagged music: a table, a folder, a playlist or a player's export. It may also be "
            "the name of a preset: demo, cal500, magnatagatune or mtg-jamendo.",
            local=True,
            min_length=1,
        ),
    ] = "demo"
    more_sources: Annotated[
        tuple[str, ...],
        Setting(
            "Further sources, such as playlists, whose tags are added to the collection.", path=True
        ),
    ] = ()
    test_collection: Annotated[
        str | None,
        Setting(
            "A second collection to test on, with the tags that both have. If it is null, the "
            "collection is cross-validated.",
            path=True,
        ),
    ] = None
    collection_name: Annotated[
        str | None,
        Setting(
            "The collection's name in captions and in the report. If it is null, the table's "
            "folder and file name are used.",
            min_length=1,
        ),
    ] = None
    results: Annotated[
        str | None,
        Setting(
            "The folder for the outputs. If it is null, that is results/ and the collection's "
            "name.",
            path=True,
        ),
    ] = None
    data_dir: Annotated[
        str | None,
        Setting(
            "The folder that holds your copy of a preset. If it is null, CAL500 is downloaded.",
            path=True,
        ),
    ] = None
    weights: Annotated[
        str | None,
        Setting(
            "A folder that holds the pretrained networks' package. If it is null, pip fetches it.",
            path=True,
        ),
    ] = None
    download_url: Annotated[
        str | None,
        Setting(
            "Another address from which to download a preset, such as a mirror.",
            pattern="^https?://",
        ),
    ] = None
    jamendo_subset: Annotated[
        Literal["top50tags", "genre", "instrument", "moodtheme", "all"],
        Setting(
            "Which of mtg-jamendo's tags to use: top50tags, genre, instrument, moodtheme or all."
        ),
    ] = "top50tags"
    jamendo_split: Annotated[
        int,
        Setting("Which of mtg-jamendo's five splits to use, from 0 to 4.", ge=0, le=4),
    ] = 0
    demo_tracks: Annotated[
        int, Setting("The number of pieces in the synthetic demo.", ge=6, le=10_000)
    ] = 100
    tag_columns: Annotated[
        tuple[str, ...],
        Setting(
            "The columns or fields that hold tags. If the list is empty, smlentf finds a table's "
            "columns of tags by itself, and reads the genre, mood and grouping of files."
        ),
    ] = ()
    tag_separator: Annotated[
        str,
        Setting(
            "The text between the tags in a cell. With `auto`, it is a semicolon if the column "
            "has any, and otherwise the separator that the column does have.",
            min_length=1,
        ),
    ] = "auto"
    value_separator: Annotated[
        str | None,
        Setting(
            "The text that joins several tags when they are written into one field. If it is "
            "null, they are separate values where the format allows, and are otherwise joined by "
            "a semicolon.",
            local=True,
            min_length=1,
        ),
    ] = None
    tag_threshold: Annotated[
        float,
        Setting(
            "If your table grades its tags from 0 to 1, a tag counts as true from this grade up.",
            gt=0,
            le=1,
        ),
    ] = 0.5
    tag_aliases: Annotated[
        dict[str, str],
        Setting(
            "Rules that rename or drop tags, such as {hip hop: hip-hop, '*rock': rock, misc: null}."
        ),
    ] = {}
    placeholders: Annotated[
        tuple[str, ...],
        Setting(
            "The artists, albums and tags that are read as blank. One such as `genre: music` holds "
            "in that field alone. An empty list turns this off."
        ),
    ] = PLACEHOLDERS
    playlists: Annotated[
        tuple[str, ...],
        Setting(
            "Which of an export's playlists become tags, such as [Crates/*, '!*old*']. An empty "
            "list means all of them."
        ),
    ] = ()
    blank: Annotated[
        Literal["unknown", "no"],
        Setting(
            "What a blank field means. With `unknown`, it says nothing about the field's tags. "
            "With `no`, the track lacks all of them."
        ),
    ] = "unknown"
    decisions: Annotated[
        str | None,
        Setting(
            "The file of your answers from `smlentf review`. If it is null, the file beside the "
            "model is used, if there is one.",
            path=True,
        ),
    ] = None
    encoding: Annotated[
        str | None,
        Setting(
            "The encoding of a text table, such as shift_jis. If it is null, the table is read as "
            "UTF-8, UTF-16 or else Windows-1252.",
            local=True,
        ),
    ] = None
    path_prefixes: Annotated[
        dict[str, str],
        Setting(
            "Where another machine's folders are on this one, such as {'C:\\Music': /mnt/music}.",
            path=True,
            min_length=1,
        ),
    ] = {}
    min_tag_tracks: Annotated[
        int, Setting("Tags that have fewer tracks than this are left out.", ge=1)
    ] = 1
    top_tags: Annotated[
        int | None,
        Setting("Only this many of the commonest tags are kept. If it is null, all are.", ge=2),
    ] = None
    skip_bad_tracks: Annotated[
        bool,
        Setting(
            "If this is true, tracks that cannot be analysed are listed and left out, and do not "
            "stop the run."
        ),
    ] = False
    folds: Annotated[
        int,
        Setting(
            "The number of folds in the cross-validation. Each artist's tracks stay in one "
            "fold, except in cal500. If the table has a column `fold` or `split`, that is used "
            "instead.",
            ge=2,
            le=100,
        ),
    ] = 10
    seed: Annotated[
        int,
        Setting("The seed for the folds and for every random start.", ge=0, le=2**32 - 1),
    ] = 0
    repeats: Annotated[
        int,
        Setting(
            "How many times to cross-validate. The second time uses seed + 1, and so on.",
            ge=1,
            le=100,
        ),
    ] = 1

    systems: Annotated[
        tuple[str, ...],
        Setting(
            "The systems to compare. `all` stands for every system that needs no download. A name "
            "such as smlentf+kernel gives a system another annotator.",
            min_length=1,
        ),
    ] = ("smlentf", "mle", "frequent", "random", "upper-bound")
    variants: Annotated[
        dict[str, dict[str, Any]],
        Setting(
            "Systems with some settings changed, such as {linear: {system: smlentf, hair_cell: "
            "false}}."
        ),
    ] = {}
    scores: Annotated[
        str | dict[str, str] | None,
        Setting(
            "A table of another tagger's predictions, or several by name: {cnn: a.csv, vit: "
            "b.csv}.",
            path=True,
        ),
    ] = None
    encoders: Annotated[
        dict[str, str],
        Setting(
            "Audio encoders to compare, each with a name of yours. Give a model on the Hugging "
            "Face hub, or its folder: {whisper: openai/whisper-tiny}.",
            local=True,
        ),
    ] = {}
    trust_remote_code: Annotated[
        tuple[str, ...],
        Setting(
            "The encoders that may run their publisher's own code, and load pickled weights.",
            local=True,
        ),
    ] = ()
    training_tracks: Annotated[
        int | None,
        Setting(
            "In a comparison, each fold learns from only this many of its training tracks, drawn "
            "at random. If it is null, it learns from all.",
            ge=4,
        ),
    ] = None
    degradation: Annotated[
        str | None,
        Setting(
            "What a comparison does to the sound of the test tracks: noise_10 adds noise 10 dB "
            "below it, lowpass_2000 cuts it above 2000 Hz, and mp3_32 codes it at 32 kbit/s."
        ),
    ] = None
    dimensions: Annotated[
        tuple[int, ...],
        Setting(
            "The values to try for k, the number of dimensions of an embedding.",
            min_length=1,
            ge=1,
        ),
    ] = (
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
            "Further values of lambda to try. Each adds a system, such as smlentf@5.",
            ge=0,
            le=100_000,
        ),
    ] = ()
    model_system: Annotated[
        str | None,
        Setting(
            "The system that the target `model` trains. If it is null, that is cortical if "
            "`systems` lists it, and otherwise the first system."
        ),
    ] = None
    untagged: Annotated[
        str | None, Setting("The source whose music the target `tags` tags.", path=True)
    ] = None
    model: Annotated[
        str | None,
        Setting(
            "The model file that the target `tags` uses. If it is null, a model is trained.",
            path=True,
        ),
    ] = None

    tracks_per_job: Annotated[
        int | Literal["auto"],
        Setting(
            "How many tracks one job analyses. With `auto`, that is one. It rises to as many as "
            "100 if you have more than about 200 tracks, or use MFCCs or the networks.",
            ge=1,
        ),
    ] = "auto"
    excerpt_seconds: Annotated[
        float | None,
        Setting(
            "Only this many seconds from the middle of each track are analysed. If it is null, "
            "the whole track is.",
            ge=3,
        ),
    ] = None
    listen_seconds: Annotated[
        float | None,
        Setting(
            "Only this many seconds of each track are decoded, in evenly spaced parts. If it is "
            "null, the whole track is. Unless you set it, experiments hear everything, and "
            "taggers and models hear 60 seconds.",
            ge=15,
        ),
    ] = None
    beta: Annotated[
        float, Setting("The weight of the l1 graph W2 in the matrix M.", ge=0, le=100_000)
    ] = 0.5
    l1_solver: Annotated[
        L1Solver,
        Setting(
            "The solver for the l1 problems. `auto` is our `active-set` method, and `cvxpy` is the "
            "slow reference."
        ),
    ] = "auto"
    projection: Annotated[
        Projection,
        Setting(
            "How features are projected onto the basis P: by its transpose, or by its "
            "pseudo-inverse (pinv)."
        ),
    ] = "transpose"
    tags_per_track: Annotated[
        int,
        Setting(
            "How many tags each track is given in a comparison. A trained model gives no more "
            "than your tracks have on average, unless you set this yourself.",
            ge=1,
        ),
    ] = 10
    ranking: Annotated[
        Ranking,
        Setting(
            "How a track's tags are ordered: `distinctive` gives rare tags a chance, and "
            "`likely` puts the most probable first. `smlentf tag` uses `likely` by default."
        ),
    ] = "distinctive"
    context: Annotated[
        bool | None,
        Setting(
            "Whether to use a track's artist, album and known tags beside its sound. If it is "
            "null, models use them and the workflow's comparisons do not."
        ),
    ] = None
    min_precision: Annotated[
        float,
        Setting(
            "A model fills in a tag only where it expects to be right this often.",
            gt=0,
            lt=1,
        ),
    ] = 0.8
    figure_precision: Annotated[
        Convention,
        Setting(
            "The convention of precision that figures and tables show: precision, "
            "precision_present or precision_predicted. The F1 that goes with it picks the best k."
        ),
    ] = "precision"
    figure_systems: Annotated[
        tuple[str, ...],
        Setting(
            "Further systems for Figure 1, which shows those with an embedding and the baseline "
            "`frequent`. `all` adds every system."
        ),
    ] = ()
    figure_style: Annotated[
        str | None,
        Setting(
            "A Matplotlib style file for the figures. It may set their fonts, colours, width and "
            "resolution.",
            path=True,
        ),
    ] = None
    table_columns: Annotated[
        tuple[Metric, ...],
        Setting(
            "The columns of summary.csv that the printed tables show. An empty list means "
            "precision, recall, F1, ROC-AUC and pooled average precision."
        ),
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
    def f1(self) -> str:
        """Return the name of the F1 that goes with `figure_precision`."""
        return self.figure_precision.replace("precision", "f1")

    @property
    def music_folder(self) -> Path:
        """Return the folder where the collection's relative paths start."""
        return Path(self.data_dir or Path(self.collection).parent)

    @property
    def model_file(self) -> Path:
        """Return the model of the target `tags`: the user's own, or the one that the run trains."""
        return Path(self.model or self.results_folder / "model.smlentf")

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
