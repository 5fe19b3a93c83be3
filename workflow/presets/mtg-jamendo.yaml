# The top-50 subset, with the makers' split 0.
tags_per_track: 3
dimensions: [50, 150]
systems: [smlentf, mle, cortical, frequent, random, upper-bound]
blank: "no"
