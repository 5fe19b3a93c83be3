# Every setting, at the paper's values. Later ones win: this file, the collection's preset,
# your own file (--configfile), then --config KEY=VALUE. Paths are relative to where you run.

# ---- Collection (docs/input.md) ----
collection: demo  # A table of tracks, or a preset: demo, cal500, magnatagatune, mtg-jamendo.
results: null  # The output folder. null: results/<the collection's name>.
data_dir: null  # A preset's local copy. null: download it (CAL500 only).
download_url: null  # Where a preset's archives are, such as a mirror.
demo_tracks: 100  # The size of the synthetic demo.
tag_columns: []  # The columns that hold tags. []: `tags`, `tag`, or every 0/1 or graded column.
tag_separator: auto  # Between tags in a cell. auto: ";", or else the one that the column holds.
tag_threshold: 0.5  # A graded tag counts as true from this weight up.
encoding: null  # Of a text table, such as shift_jis. null: UTF-8, UTF-16 or else Windows-1252.
path_prefixes: {}  # Where another machine's paths are here, such as {'C:\Music': /mnt/music}.
min_tag_tracks: 1  # Leave out tags with fewer tracks than this.
top_tags: null  # Keep only this many of the commonest tags.
skip_bad_tracks: false  # Leave out and list tracks that cannot be analysed, and go on.
folds: 10  # Grouped by artist. A `fold` or `split` column is used instead, if there is one.
seed: 0  # For the folds and every random start.

# ---- What to compare (docs/systems.md) ----
systems: [smlentf, mle, frequent, random, upper-bound]  # Or all; or with an annotator: smlentf+kernel.
dimensions: [10, 25, 50, 75, 100, 125, 150, 175]  # The values of k.
lambda_sweep: []  # More values of lambda; each adds a system such as smlentf@5.
model_system: null  # For the target `model`. null: cortical if it is in `systems`, else the first.

# ---- Features (docs/method.md) ----
tracks_per_job: auto  # auto: 1; about 100 on a cluster, past 2,000 tracks, and for MFCCs.
excerpt_seconds: null  # Analyse only the middle of each track. null: all of it.
cochlea_low: 200  # The lowest filter, in Hz.
cochlea_high: 3200  # The highest filter, in Hz.
filters_per_octave: 24  # In the cochlea.
hair_cell: true  # false: a linear cochlea.
integration_ms: 2  # The time constant of each channel's envelope.
rates: [2, 4, 8, 16, 32, 64, 128, 256]  # Of modulation, in Hz.
exponent: 0.5  # Applied to the modulation energies.
precomputed: null  # A table of embeddings, for the system `precomputed`.

# ---- Graph and embedding ----
beta: 0.5  # The weight of the l1 graph in M.
l1_solver: active-set  # Or cvxpy, the slow reference. For the graph and for annotation.
lambda: 0.5  # The weight of the label term.
solver: hals  # Or projected-gradient, the paper's.
max_sweeps: 400  # The solver stops there.
tolerance: 1.0e-5  # Epsilon of equation (7).
mle_directions: 200  # MLE looks among this many leading singular directions.

# ---- Annotation ----
projection: transpose  # D = P'Y. Or pinv: D = pinv(P) Y.
label_smoothing: true  # Kernel annotator: let related tags lend each other strength.
kernel_landmarks: 3000  # Kernel annotator: past this many training tracks, the kernel is low-rank.
codebook_size: 500  # cba: the number of codewords.
mixture_components: 16  # mixhier: Gaussians for each tag.
boosting_rounds: 200  # autotag: stumps for each tag.

# ---- Evaluation ----
tags_per_track: 10  # Unless you give it, a model gives no more than your tracks have.
ranking: distinctive  # Or likely. `smlentf tag` defaults to likely.
