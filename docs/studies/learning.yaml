# smlentf run 4q/tracks.csv --configfile learning.yaml
variants:
  curve: {label: Cortical, system: cortical, training_tracks: [25, 50, 100, 200, null]}
  paper: {label: SMLENTF, system: smlentf, dimensions: [20], training_tracks: [25, 50, 100, 200, null]}
systems: [curve, paper]
