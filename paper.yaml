# These are the settings that the paper states, with its own solvers. Use them like this:
#     smlentf run TRACKS --configfile paper.yaml
# Where the paper is silent, the defaults that config.yaml marks as [ours] still apply.
# The paper's solvers reach the same objectives as ours, but far more slowly (docs/performance.md).
folds: 10
filters_per_octave: 24
rates: [2, 4, 8, 16, 32, 64, 128, 256]
beta: 0.5
lambda: 0.5
solver: projected-gradient
tolerance: 1.0e-5
l1_solver: cvxpy  # This solves the l1 problems as linear programmes.
tags_per_track: 10
figure_precision: precision_present  # This is the paper's rule, read literally (docs/method.md).
