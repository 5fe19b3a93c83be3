# smlentf run CAL500_FOLDER --configfile cal500.yaml --config precomputed=marsyas=marsyas.csv
collection_name: CAL500
dimensions: [10, 25, 50]
variants:
  smlentf: {label: SMLENTF, system: smlentf, features: marsyas}
  mle: {label: MLE, system: mle, features: marsyas}
  lasso: {label: SMLENTF-lasso, system: smlentf-lasso, features: marsyas}
  linear: {label: Linear probe, system: marsyas+linear}
  mlp: {label: MLP probe, system: marsyas+mlp}
  kernel: {label: Kernel annotator, system: marsyas}
systems: [smlentf, mle, lasso, linear, mlp, kernel, human, deaf, frequent, random, upper-bound]
