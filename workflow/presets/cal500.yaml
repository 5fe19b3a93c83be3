# The paper's protocol: the folds are drawn by song, though three artists have two songs each.
download_url: http://calab1.ucsd.edu/~datasets/cal500/cal500data/
folds: 10
tags_per_track: 10
systems: [smlentf, mle, cba, mixhier, autotag, cortical, human, deaf, frequent, random, upper-bound]
skip_bad_tracks: true  # Copies of its audio and tables of its features both lack some songs.
blank: "no"
