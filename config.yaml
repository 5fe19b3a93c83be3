# This file lists every setting with its default. A value that you change here wins over a preset's.
# Your own file (--configfile) wins over both, and --config KEY=VALUE wins over them all. Paths are
# relative to the folder that you run from.
#
# [paper] marks a value that the paper states. [ours] marks our choice, where the paper is silent
# or we depart from it. Keeping each artist in one fold is our choice too. To use the paper's own
# solvers, add --configfile paper.yaml.

# ---- The settings that change most often ----

# The tagged music: a table, a folder, a playlist or a player's export. It may also be the name of a
# preset: demo, cal500, magnatagatune or mtg-jamendo.
collection: demo

# The folder for the outputs. If it is null, that is results/ and the collection's name.
results: null

# The systems to compare. `all` stands for every system that needs no download. A name such as
# smlentf+kernel gives a system another annotator.
systems: [smlentf, mle, frequent, random, upper-bound]

# [ours] The values to try for k, the number of dimensions of an embedding.
dimensions: [10, 25, 50, 75, 100, 125, 150, 175]

# [paper] The number of folds in the cross-validation. Each artist's tracks stay in one fold, except
# in cal500. If the table has a column `fold` or `split`, that is used instead.
folds: 10

# [ours] How many times to cross-validate. The second time uses seed + 1, and so on.
repeats: 1

# [ours] The seed for the folds and for every random start.
seed: 0

# [paper] How many tags each track is given in a comparison. A trained model gives no more than your
# tracks have on average, unless you set this yourself.
tags_per_track: 10

# Systems with some settings changed, such as {linear: {system: smlentf, hair_cell: false}}.
variants: {}

# Embeddings that you computed elsewhere, as a table, an .npz file or a folder of .npy files.
# Several have names: {musicnn: a.csv, clap: b.npz}.
precomputed: null

# ---- Collection (docs/input.md) ----

# Further sources, such as playlists, whose tags are added to the collection.
more_sources: []

# A second collection to test on, with the tags that both have. If it is null, the collection is
# cross-validated.
test_collection: null

# The collection's name in captions and in the report. If it is null, the table's folder and file
# name are used.
collection_name: null

# The folder that holds your copy of a preset. If it is null, CAL500 is downloaded.
data_dir: null

# A folder that holds the pretrained networks' package. If it is null, pip fetches it.
weights: null

# Another address from which to download a preset, such as a mirror.
download_url: null

# Which of mtg-jamendo's tags to use: top50tags, genre, instrument, moodtheme or all.
jamendo_subset: top50tags

# Which of mtg-jamendo's five splits to use, from 0 to 4.
jamendo_split: 0

# The number of pieces in the synthetic demo.
demo_tracks: 100

# The columns or fields that hold tags. If the list is empty, smlentf finds a table's columns of
# tags by itself, and reads the genre, mood and grouping of files.
tag_columns: []

# The text between the tags in a cell. With `auto`, it is a semicolon if the column has any, and
# otherwise the separator that the column does have.
tag_separator: auto

# The text that joins several tags when they are written into one field. If it is null, they are
# separate values where the format allows, and are otherwise joined by a semicolon.
value_separator: null

# [ours] If your table grades its tags from 0 to 1, a tag counts as true from this grade up.
tag_threshold: 0.5

# Rules that rename or drop tags, such as {hip hop: hip-hop, '*rock': rock, misc: null}.
tag_aliases: {}

# The artists, albums and tags that are read as blank. One such as `genre: music` holds in that
# field alone. An empty list turns this off.
placeholders: [various artists, various, va, v/a, verschiedene interpreten, artistes divers, varios artistas, artisti vari, no artist, artist, album, genre, no genre, unknown, unknown artist, unknown album, "unknown album (*", unknown genre, unbekannt, unbekannter interpret, unbekanntes album, inconnu, artiste inconnu, album inconnu, desconocido, artista desconocido, other, none, n/a, undefined, "(255)", "(0)", "-", "?", "genre: music", "genre: entertainment", "genre: gaming", "genre: education", people & blogs, film & animation, howto & style, science & technology, news & politics, travel & events, autos & vehicles, pets & animals, nonprofits & activism]

# Which of an export's playlists become tags, such as [Crates/*, '!*old*']. An empty list means all
# of them.
playlists: []

# What a blank field means. With `unknown`, it says nothing about the field's tags. With `no`, the
# track lacks all of them.
blank: unknown

# The file of your answers from `smlentf review`. If it is null, the file beside the model is used,
# if there is one.
decisions: null

# The encoding of a text table, such as shift_jis. If it is null, the table is read as UTF-8, UTF-16
# or else Windows-1252.
encoding: null

# Where another machine's folders are on this one, such as {'C:\Music': /mnt/music}.
path_prefixes: {}

# Tags that have fewer tracks than this are left out.
min_tag_tracks: 1

# Only this many of the commonest tags are kept. If it is null, all are.
top_tags: null

# If this is true, tracks that cannot be analysed are listed and left out, and do not stop the run.
skip_bad_tracks: false

# ---- What to compare (docs/systems.md) ----

# A table of another tagger's predictions, or several by name: {cnn: a.csv, vit: b.csv}.
scores: null

# Audio encoders to compare, each with a name of yours. Give a model on the Hugging Face hub, or its
# folder: {whisper: openai/whisper-tiny}.
encoders: {}

# The encoders that may run their publisher's own code, and load pickled weights.
trust_remote_code: []

# How the frames of an embedding become one vector: by their mean, by their mean and standard
# deviation (mean_std), or by their max.
pooling: mean

# Which layer of an embedding to use. The first is 0, and -1 is the last.
layer: -1

# In a comparison, each fold learns from only this many of its training tracks, drawn at random. If
# it is null, it learns from all.
training_tracks: null

# What a comparison does to the sound of the test tracks: noise_10 adds noise 10 dB below it,
# lowpass_2000 cuts it above 2000 Hz, and mp3_32 codes it at 32 kbit/s.
degradation: null

# Further values of lambda to try. Each adds a system, such as smlentf@5.
lambda_sweep: []

# The system that the target `model` trains. If it is null, that is cortical if `systems` lists it,
# and otherwise the first system.
model_system: null

# The source whose music the target `tags` tags.
untagged: null

# The model file that the target `tags` uses. If it is null, a model is trained.
model: null

# ---- Features (docs/method.md) ----

# How many tracks one job analyses. With `auto`, that is one. It rises to as many as 100 if you have
# more than about 200 tracks, or use MFCCs or the networks.
tracks_per_job: auto

# [ours] Only this many seconds from the middle of each track are analysed. If it is null, the whole
# track is.
excerpt_seconds: null

# [ours] Only this many seconds of each track are decoded, in evenly spaced parts. If it is null,
# the whole track is. Unless you set it, experiments hear everything, and taggers and models hear 60
# seconds.
listen_seconds: null

# [ours] The level at which the pretrained networks hear every track, as a deviation with full scale
# at 1. If it is null, they hear at most eight patches, at the track's own level.
network_level: 0.12

# [ours] The frequency of the cochlea's lowest filter, in Hz.
cochlea_low: 200

# [ours] The frequency of the cochlea's highest filter, in Hz.
cochlea_high: 3200

# [paper] The number of the cochlea's filters in each octave.
filters_per_octave: 24

# [ours] Whether to model the hair cells. If this is false, the cochlea is linear.
hair_cell: true

# [ours] The time constant with which each channel is smoothed, in milliseconds.
integration_ms: 2

# [ours] Whether each channel is low-passed before its frames are taken. If this is false, a tone
# near a multiple of 1 kHz looks like a slow modulation.
anti_alias: true

# [paper] The rates of modulation that are measured, in Hz.
rates: [2, 4, 8, 16, 32, 64, 128, 256]

# [ours] The power to which the modulation energies are raised.
exponent: 0.5

# ---- Graph and embedding (docs/method.md) ----

# [paper] The weight of the l1 graph W2 in the matrix M.
beta: 0.5

# [ours] The solver for the l1 problems. `auto` is our `active-set` method, and `cvxpy` is the slow
# reference.
l1_solver: auto

# [paper] The weight of the label term in SMLENTF's objective.
lambda: 0.5

# [ours] The solver for the factorization: hals, or the paper's slower projected-gradient.
solver: hals

# [ours] The solver stops after this many sweeps over the factors.
max_sweeps: 400

# [paper] The solver stops when the gradient has shrunk by this factor. It is the epsilon of the
# paper's equation (7).
tolerance: 1.0e-5

# [ours] How many singular directions of the features MLE keeps. With `auto`, the number is chosen
# on the training tracks.
mle_directions: auto

# ---- Annotation ----

# [ours] How features are projected onto the basis P: by its transpose, or by its pseudo-inverse
# (pinv).
projection: transpose

# [ours] The weight of the lasso's penalty. 0 gives the paper's exact equation (8), and `auto`
# chooses it on the training tracks. If it is null, smlentf-lasso uses `auto` and other systems use
# 0.
code_tolerance: null

# [ours] Whether to centre and scale each dimension before sparse coding. If it is null, only
# smlentf-lasso does so.
standardise_embedding: null

# [ours] Whether to add the identity matrix to the dictionary, as Wang and others do, so that noise
# has atoms of its own.
identity_atoms: false

# [ours] The l2 penalty of the annotators linear and mlp. With `auto`, it is chosen on held-out
# training tracks.
probe_penalty: auto

# [ours] Whether the kernel annotator lets related tags support each other.
label_smoothing: true

# [ours] With more training tracks than this, the kernel annotator approximates its kernel from this
# many of them.
kernel_landmarks: 3000

# [ours] The views of the features that the kernel annotator leaves out.
without_views: []

# [ours] The number of codewords in the system cba.
codebook_size: 500

# [ours] The number of Gaussians for each tag in the system mixhier.
mixture_components: 16

# [ours] The number of decision stumps for each tag in the system autotag.
boosting_rounds: 200

# ---- Evaluation ----

# [ours] How a track's tags are ordered: `distinctive` gives rare tags a chance, and `likely` puts
# the most probable first. `smlentf tag` uses `likely` by default.
ranking: distinctive

# [ours] Whether to use a track's artist, album and known tags beside its sound. If it is null,
# models use them and the workflow's comparisons do not.
context: null

# A model fills in a tag only where it expects to be right this often.
min_precision: 0.8

# [ours] The convention of precision that figures and tables show: precision, precision_present or
# precision_predicted. The F1 that goes with it picks the best k.
figure_precision: precision

# Further systems for Figure 1, which shows those with an embedding and the baseline `frequent`.
# `all` adds every system.
figure_systems: []

# A Matplotlib style file for the figures. It may set their fonts, colours, width and resolution.
figure_style: null

# The columns of summary.csv that the printed tables show. An empty list means precision, recall,
# F1, ROC-AUC and pooled average precision.
table_columns: []
