# The jobs' environment under --software-deployment-method conda. Snakemake itself runs outside it.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - av=18.0.0
  - charset-normalizer=3.5.2
  - cvxpy=1.9.2
  - filelock=4.2.0
  - jinja2=3.1.6
  - jsonschema=4.26.0
  - librosa=0.11.0
  - matplotlib-base=3.11.2
  - msgspec=0.22.0
  - mutagen=1.47.0
  - numba=0.68.0
  - numpy=2.4.6
  - openpyxl=3.1.5
  - pandas=3.0.6
  - pip
  - platformdirs=4.13.0
  - pyarrow=25.0.0
  - python-calamine=0.6.1
  - pyyaml=6.0.3
  - rich=15.0.0
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - threadpoolctl=3.7.0
