# smlentf run emotify/tracks.csv --configfile transfer.yaml --config test_collection=4q/tracks.csv
tag_aliases:
  "genre: pop": "genre: Pop/Rock"
  "genre: rock": "genre: Pop/Rock"
  "emotion: sadness": "mood: Sad"
  "emotion: calmness": "mood: Calm/Peaceful"
  "emotion: joyful activation": "mood: Joyous"
  "emotion: tension": "mood: Tense/Anxious"
  "emotion: nostalgia": "mood: Nostalgic"
systems: [smlentf, mle, cortical]
dimensions: [50]
tags_per_track: 2
