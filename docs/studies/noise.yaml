# smlentf run emotify/tracks.csv --configfile noise.yaml
variants:
  noise: {label: Cortical, system: cortical, degradation: [null, noise_40, noise_20, noise_10, noise_0]}
systems: [cortical, noise]
tags_per_track: 4
