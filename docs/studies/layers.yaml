# smlentf run emotify/tracks.csv --configfile layers.yaml
encoders: {whisper: openai/whisper-tiny}
variants:
  layers: {label: Whisper, system: whisper, layer: [0, 1, 2, 3, 4], pooling: [mean, mean_std]}
systems: [cortical, layers]
tags_per_track: 4
