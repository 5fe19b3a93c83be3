$schema: https://json-schema.org/draft/2020-12/schema
description: The built-in settings of smlentf. `make schema` writes this file.
type: object
properties:
  collection: {description: 'A table, folder, playlist or export; or demo, cal500, magnatagatune or mtg-jamendo.', type: string, minLength: 1}
  more_sources:
    description: Further ones, such as playlists, joined to it by file.
    type: array
    items: {type: string}
  collection_name:
    description: 'For captions and the report. null: the table''s folder and name.'
    type: [string, 'null']
    minLength: 1
  results:
    description: 'The output folder. null: results/<the collection''s name>.'
    type: [string, 'null']
  data_dir:
    description: 'A preset''s local copy. null: download it (CAL500 only).'
    type: [string, 'null']
  weights:
    description: 'A folder with the pretrained networks'' package. null: pip fetches it.'
    type: [string, 'null']
  download_url:
    description: Where a preset's archives are, such as a mirror.
    type: [string, 'null']
    pattern: ^https?://
  jamendo_subset:
    description: mtg-jamendo's tags. Or genre, instrument, moodtheme or all.
    type: string
    enum: [top50tags, genre, instrument, moodtheme, all]
  jamendo_split: {description: Which of mtg-jamendo's five splits to use., type: integer, minimum: 0, maximum: 4}
  demo_tracks: {description: The size of the synthetic demo., type: integer, minimum: 6, maximum: 10000}
  tag_columns:
    description: 'Columns or fields of tags. []: `tags`, `tag`, 0/1 columns; genre, mood, grouping.'
    type: array
    items: {type: string}
  tag_separator: {description: 'Between tags in a cell. auto: ";", or else the one that the column holds.', type: string, minLength: 1}
  value_separator:
    description: 'Joins the tags written to a field. null: separate values if possible, or else "; ".'
    type: [string, 'null']
    minLength: 1
  tag_threshold: {description: A graded tag counts as true from this weight up., type: number, exclusiveMinimum: 0, maximum: 1}
  tag_aliases:
    description: 'Merge or drop tags, such as {hip hop: hip-hop, ''*rock'': rock, misc: null}.'
    type: object
    additionalProperties: {type: string}
  placeholders:
    description: 'Artists, albums and tags that are read as blank. []: none.'
    type: array
    items: {type: string}
  playlists:
    description: 'Which of an export''s playlists are tags, such as [Crates/*, ''!*old*'']. []: all.'
    type: array
    items: {type: string}
  blank:
    description: What a blank field says of its tags, where there are several fields. Or no.
    type: string
    enum: [unknown, 'no']
  decisions:
    description: 'Your answers from `smlentf review`. null: those beside the model, if any.'
    type: [string, 'null']
  encoding:
    description: 'Of a text table, such as shift_jis. null: UTF-8, UTF-16 or else Windows-1252.'
    type: [string, 'null']
  path_prefixes:
    description: 'Where another machine''s paths are here, such as {''C:\Music'': /mnt/music}.'
    type: object
    additionalProperties: {type: string, minLength: 1}
  min_tag_tracks: {description: Leave out tags with fewer tracks than this., type: integer, minimum: 1}
  top_tags:
    description: Keep only this many of the commonest tags.
    type: [integer, 'null']
    minimum: 2
  skip_bad_tracks: {description: 'Leave out and list tracks that cannot be analysed, and go on.', type: boolean}
  folds: {description: 'Grouped by artist. A `fold` or `split` column is used instead, if there is one.', type: integer, minimum: 2, maximum: 100}
  seed: {description: For the folds and every random start., type: integer, minimum: 0, maximum: 4294967295}
  repeats: {description: 'Cross-validate again with seed + 1, seed + 2, ...', type: integer, minimum: 1, maximum: 100}
  systems:
    description: '`all` is every system with no download. smlentf+kernel swaps the annotator.'
    type: array
    minItems: 1
    items: {type: string}
  variants:
    description: 'Changed systems, such as {linear: {system: smlentf, hair_cell: false}}.'
    type: object
    additionalProperties:
      type: object
      additionalProperties: {}
  scores:
    description: 'Another tagger''s predictions, or several: {cnn: a.csv, vit: b.csv}.'
    type: [string, object, 'null']
    additionalProperties: {type: string}
  dimensions:
    description: The values of k.
    type: array
    minItems: 1
    items: {type: integer, minimum: 1}
  lambda_sweep:
    description: More values of lambda; each adds a system such as smlentf@5.
    type: array
    items: {type: number, minimum: 0, maximum: 100000}
  model_system:
    description: 'For the target `model`. null: cortical if it is in `systems`, else the first.'
    type: [string, 'null']
  untagged:
    description: 'For the target `tags`: the source whose music is tagged.'
    type: [string, 'null']
  model:
    description: 'For the target `tags`: a model file. null: train one.'
    type: [string, 'null']
  tracks_per_job:
    description: 'auto: 1; up to 100 on a cluster, past about 200 tracks, and for MFCCs.'
    type: [integer, string]
    minimum: 1
    pattern: ^(auto)$
  excerpt_seconds:
    description: 'Analyse only the middle of each track. null: all of it.'
    type: [number, 'null']
    minimum: 3
  listen_seconds:
    description: Decode only this much of each track, in evenly spaced parts, such as 90.
    type: [number, 'null']
    minimum: 15
  beta: {description: The weight of the l1 graph in M., type: number, minimum: 0, maximum: 100000}
  l1_solver:
    description: 'The faster of our two. Or active-set, or cvxpy: the slow reference.'
    type: string
    enum: [auto, active-set, cvxpy]
  projection:
    description: 'D = P''Y. Or pinv: D = pinv(P) Y.'
    type: string
    enum: [transpose, pinv]
  tags_per_track: {description: 'Unless you give it, a model gives no more than your tracks have.', type: integer, minimum: 1}
  ranking:
    description: Or likely. `smlentf tag` defaults to likely.
    type: string
    enum: [distinctive, likely]
  context:
    description: 'Use artist, album and known tags. null: models do, and comparisons do not.'
    type: [boolean, 'null']
  min_precision: {description: A model fills in a tag only where it should be right this often., type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  figure_precision:
    description: The convention shown. Or precision_present, precision_predicted.
    type: string
    enum: [precision, precision_present, precision_predicted]
  table_columns:
    description: 'Of summary.csv, for the tables. []: precision, recall, F1, ROC-AUC, pooled AP.'
    type: array
    items:
      type: string
      enum: [precision, precision_present, precision_predicted, recall, f1, f1_present, f1_predicted, roc_auc, average_precision, average_precision_pooled, precision_at_10, track_precision]
  cochlea_low: {description: 'The lowest filter, in Hz.', type: number, minimum: 30}
  cochlea_high: {description: 'The highest filter, in Hz.', type: number, maximum: 7000}
  filters_per_octave: {description: In the cochlea., type: integer, minimum: 2, maximum: 48}
  hair_cell: {description: 'false: a linear cochlea.', type: boolean}
  integration_ms: {description: The time constant of each channel's envelope., type: number, minimum: 1, maximum: 64}
  rates:
    description: Of modulation, in Hz.
    type: array
    minItems: 1
    maxItems: 64
    items: {type: number, minimum: 0.1, maximum: 256}
  exponent: {description: Applied to the modulation energies., type: number, exclusiveMinimum: 0, maximum: 2}
  precomputed:
    description: 'A table of embeddings, or several: {musicnn: a.csv, clap: b.csv}.'
    type: [string, object, 'null']
    additionalProperties: {type: string}
  solver:
    description: Or projected-gradient, the paper's.
    type: string
    enum: [hals, projected-gradient]
  max_sweeps: {description: The solver stops there., type: integer, minimum: 1}
  tolerance: {description: Epsilon of equation (7)., type: number, minimum: 0}
  lambda: {description: The weight of the label term., type: number, minimum: 0, maximum: 100000}
  mle_directions:
    description: 'Singular directions that MLE looks among. auto: chosen on the training tracks.'
    type: [integer, string]
    minimum: 1
    pattern: ^(auto)$
  code_tolerance:
    description: 'The lasso''s weight; 0 is equation (8). null: 0, but smlentf-lasso chooses it (auto).'
    type: [number, string, 'null']
    minimum: 0
    exclusiveMaximum: 1
    pattern: ^(auto)$
  standardise_embedding:
    description: 'Centre and scale each dimension before coding. null: only smlentf-lasso does.'
    type: [boolean, 'null']
  identity_atoms: {description: 'Code on [D, I] as Wang et al. do, so that noise has atoms of its own.', type: boolean}
  probe_penalty:
    description: 'linear and mlp: the l2 penalty. auto: chosen on held-out tracks.'
    type: [number, string]
    minimum: 0
    pattern: ^(auto)$
  label_smoothing: {description: 'Kernel annotator: let related tags lend each other strength.', type: boolean}
  kernel_landmarks: {description: 'Kernel annotator: past this many training tracks, the kernel is low-rank.', type: integer, minimum: 10, maximum: 20000}
  without_views:
    description: 'Kernel annotator: views of the features to leave out.'
    type: array
    items: {type: string}
  codebook_size: {description: 'cba: the number of codewords.', type: integer, minimum: 2}
  mixture_components: {description: 'mixhier: Gaussians for each tag.', type: integer, minimum: 1}
  boosting_rounds: {description: 'autotag: stumps for each tag.', type: integer, minimum: 1}
