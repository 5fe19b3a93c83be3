# `jamendo_subset` and `jamendo_split` choose among the makers' tables.
tags_per_track: 3
dimensions: [50, 150]
systems: [smlentf, mle, cortical, frequent, random, upper-bound]
blank: "no"
