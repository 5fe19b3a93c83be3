$schema: https://json-schema.org/draft/2020-12/schema
description: The settings of smlentf. config.yaml explains each one.
type: object
additionalProperties: false
properties:
  collection: {type: string, minLength: 1}
  results: {type: [string, "null"]}
  data_dir: {type: [string, "null"]}
  download_url: {type: [string, "null"], pattern: "^https?://"}
  demo_tracks: {type: integer, minimum: 6, maximum: 10000}
  tag_columns: {type: array, items: {type: string}}
  tag_separator: {type: string, minLength: 1}
  tag_threshold: {type: number, exclusiveMinimum: 0, maximum: 1}
  encoding: {type: [string, "null"]}
  path_prefixes: {type: object, additionalProperties: {type: string, minLength: 1}}
  min_tag_tracks: {type: integer, minimum: 1}
  top_tags: {type: [integer, "null"], minimum: 2}
  skip_bad_tracks: {type: boolean}
  folds: {type: integer, minimum: 2, maximum: 100}
  seed: {type: integer, minimum: 0, maximum: 4294967295}
  systems: {type: array, minItems: 1, items: {type: string}}
  dimensions: {type: array, minItems: 1, items: {type: integer, minimum: 1}}
  lambda_sweep: {type: array, items: {type: number, minimum: 0, maximum: 100000}}
  model_system: {type: [string, "null"]}
  tracks_per_job: {type: [integer, string], minimum: 1, pattern: "^auto$"}
  excerpt_seconds: {type: [number, "null"], minimum: 3}
  cochlea_low: {type: number, minimum: 30}
  cochlea_high: {type: number, maximum: 7000}
  filters_per_octave: {type: integer, minimum: 2, maximum: 48}
  hair_cell: {type: boolean}
  integration_ms: {type: number, minimum: 1, maximum: 64}
  rates: {type: array, minItems: 1, maxItems: 64, items: {type: number, minimum: 0.1, maximum: 256}}
  exponent: {type: number, exclusiveMinimum: 0, maximum: 2}
  precomputed: {type: [string, "null"]}
  beta: {type: number, minimum: 0, maximum: 100000}
  l1_solver: {type: string, enum: [active-set, cvxpy]}
  lambda: {type: number, minimum: 0, maximum: 100000}
  solver: {type: string, enum: [hals, projected-gradient]}
  max_sweeps: {type: integer, minimum: 1}
  tolerance: {type: number, minimum: 0}
  mle_directions: {type: integer, minimum: 1}
  projection: {type: string, enum: [transpose, pinv]}
  label_smoothing: {type: boolean}
  kernel_landmarks: {type: integer, minimum: 10, maximum: 20000}
  codebook_size: {type: integer, minimum: 2}
  mixture_components: {type: integer, minimum: 1}
  boosting_rounds: {type: integer, minimum: 1}
  tags_per_track: {type: [integer, "null"], minimum: 1}
  ranking: {type: string, enum: [distinctive, likely]}
