# All that the paper states, with its own solvers:  smlentf run TRACKS --configfile paper.yaml
# Where the paper is silent, config.yaml's choices stand; they are marked "Ours" there.
# Its solvers reach the same objectives as ours, and are far slower; see docs/performance.md.
systems: [smlentf, mle, frequent, random, upper-bound]
folds: 10
filters_per_octave: 24
rates: [2, 4, 8, 16, 32, 64, 128, 256]
beta: 0.5
lambda: 0.5
solver: projected-gradient
tolerance: 1.0e-5
l1_solver: cvxpy  # As a linear programme.
tags_per_track: 10
figure_precision: precision_present  # Its words, taken literally. See docs/method.md, section 6.
