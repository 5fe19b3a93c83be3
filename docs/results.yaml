# The settings behind the systems' figures in tables.md. `make results` runs them and fills in the page.
systems: [all, smlentf+kernel]
dimensions: [10, 25, 50, 100, 150]
repeats: 3
tracks_per_job: 100

variants:
  fused: {label: Fused, system: cortical, features: [cortical, precomputed]}
  linear-probe: {label: Precomputed + linear probe, system: precomputed+linear}
  mlp-probe: {label: Precomputed + MLP probe, system: precomputed+mlp}

  # What the paper leaves open, and the weight of its label term, at the paper's best k.
  no-hair-cell: {label: No hair cell, system: smlentf, dimensions: [150], hair_cell: false}
  exponent: {label: SMLENTF, system: smlentf, dimensions: [150], exponent: [0.25, 1]}
  pinv: {label: Pseudo-inverse projection, system: smlentf, dimensions: [150], projection: pinv}
  strong-labels: {label: SMLENTF (lambda 5), system: smlentf, dimensions: [150], lambda: 5}
  mle-200: {label: MLE among 200 directions, system: mle, mle_directions: 200}

  # Other coders, and the label term under the better one.
  wang:
    label: Wang's coder on [D, I]
    system: smlentf
    dimensions: [150]
    code_tolerance: 0.001
    identity_atoms: true
  lasso-ntf: {label: NTF-lasso, system: ntf+sparse-lasso, dimensions: [150]}
  lasso-mle: {label: MLE-lasso, system: mle+sparse-lasso, dimensions: [150]}
  lasso-strong: {label: SMLENTF-lasso (lambda 5), system: smlentf-lasso, dimensions: [150], lambda: 5}

  # What each part of `cortical` is worth.
  no-ripples:
    label: Without ripples
    system: cortical
    without_views: [slow_ripples, fast_ripples, ripple_variation]
  no-harmony: {label: Without harmony and chords, system: cortical, without_views: [harmony, chords]}
  no-glide: {label: Without glide, system: cortical, without_views: [glide]}
  no-contrast: {label: Without contrast, system: cortical, without_views: [contrast]}
  no-pulse: {label: Without pulse, system: cortical, without_views: [pulse]}
  no-attack: {label: Without attack, system: cortical, without_views: [attack]}
  no-spectrum: {label: Without spectrum, system: cortical, without_views: [spectrum]}
  ripples-alone:
    label: Ripples alone
    system: cortical
    without_views: [harmony, chords, glide, contrast, pulse, attack, spectrum]
  no-smoothing: {label: Without label smoothing, system: cortical, label_smoothing: false}
  likely: {label: Ranked by likely, system: cortical, ranking: likely}
  few-landmarks: {label: With 60 landmarks, system: cortical, kernel_landmarks: 60}
