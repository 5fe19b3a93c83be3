# The paper's protocol. The songs are by different artists, so the folds are drawn by song.
download_url: http://calab1.ucsd.edu/~datasets/cal500/cal500data/
folds: 10
tags_per_track: 10
systems: [smlentf, mle, cba, mixhier, autotag, cortical, human, frequent, random, upper-bound]
