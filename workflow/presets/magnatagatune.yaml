# The 50 commonest tags. Folders 0 to b train and d to f test; c, for validation, is not used.
top_tags: 50
tags_per_track: 4
dimensions: [50, 150]
skip_bad_tracks: true  # A few of the collection's files hold no audio.
systems: [smlentf, mle, cortical, frequent, random, upper-bound]
blank: "no"
