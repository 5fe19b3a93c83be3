# A synthetic collection, rendered from the seed. It shows that the workflow runs, and no more.
folds: 5
dimensions: [5, 10, 20, 40]
tags_per_track: 5
systems: [smlentf, mle, cortical, frequent, random, upper-bound]
blank: "no"
