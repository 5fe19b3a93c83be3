# The jobs' environment under --software-deployment-method conda. Snakemake itself runs outside it.
channels:
  - conda-forge
dependencies:
  - python=3.11
