PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: demo install test test-quick test-encoders test-newest test-oldest lint schema envs rulegraph format benchmark doors scale results test-cluster test-conda test-windows test-arm test-wheels wheel docs

demo: install
	$(BIN)/smlentf run demo $(if $(filter-out all,$(CORES)),--cores $(CORES))

install: .venv/installed

.venv/installed: envs/requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "smlentf needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement envs/requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q workflow/smlentf
	touch $@

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

test-quick: install
	$(BIN)/pytest --quick --numprocesses auto --maxprocesses 4 -q -rfE

# PyTorch has an environment of its own, so that the other tests show that nothing else needs it.
build/encoders/installed: envs/requirements.txt envs/encoders.txt pyproject.toml
	$(PYTHON) -m venv --clear build/encoders
	build/encoders/bin/python -m pip install --quiet --requirement envs/requirements.txt --requirement envs/encoders.txt
	build/encoders/bin/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# Fetches two small models from the Hugging Face hub.
test-encoders: build/encoders/installed
	build/encoders/bin/pytest tests/encoders

# As users install it: the wheel, with nothing pinned, on conda-forge's newest Python.
test-newest: wheel
	rm -rf build/newest
	micromamba create --quiet --yes --prefix build/newest --channel conda-forge --override-channels python pip
	build/newest/bin/python -m pip install --quiet build/wheel/*.whl
	$(BIN)/python tests/installed/try_out.py build/newest/bin/smlentf

# The same on $(PYTHON), with every dependency at the lower bound that pyproject.toml declares.
test-oldest: wheel
	$(PYTHON) -m venv --clear build/oldest
	$(BIN)/python tests/installed/lower_bounds.py > build/oldest/bounds.txt
	build/oldest/bin/python -m pip install --quiet --constraint build/oldest/bounds.txt build/wheel/*.whl
	$(BIN)/python tests/installed/try_out.py build/oldest/bin/smlentf

# Each script says which of Debian's packages it needs.
test-windows: wheel
	tests/platforms/windows.sh

test-arm: wheel
	tests/platforms/arm.sh

test-wheels: install
	$(BIN)/python tests/platforms/wheels.py

wheel: install
	rm -rf build/wheel
	$(BIN)/python -m build --quiet --wheel --no-isolation --outdir build/wheel

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/deno fmt --quiet --check
	$(BIN)/deno lint --quiet

schema: install
	$(BIN)/python -c 'import sys, yaml; from smlentf.systems.configure import schema; yaml.safe_dump(schema(), sys.stdout, sort_keys=False, default_flow_style=None, width=200)' > workflow/schemas/config.schema.yaml

envs: install
	$(BIN)/python envs/generate.py > envs/smlentf.yaml
	$(BIN)/python envs/generate.py encoders > envs/encoders.yaml

rulegraph: install
	$(BIN)/snakemake all model tags --rulegraph --config results=build/rulegraph untagged=tests/stored/v1 | dot -Tsvg > docs/rulegraph.svg

docs: install
	$(BIN)/python docs/generate.py
	$(BIN)/mkdocs build --strict

format: install
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/snakefmt Snakefile workflow/rules
	$(BIN)/deno fmt --quiet

# These take COLLECTION=TRACKS, a real collection in place of the seeded inputs.
# WHOLE=FOLDER gives the benchmark real whole tracks.
benchmark: install
	$(BIN)/python benchmarks/speed.py $(if $(COLLECTION),--collection "$(COLLECTION)") $(if $(WHOLE),--whole "$(WHOLE)")

doors: install
	$(BIN)/python benchmarks/doors.py $(if $(COLLECTION),--collection "$(COLLECTION)")

scale: install
	$(BIN)/python benchmarks/scale.py $(if $(COLLECTION),--collection "$(COLLECTION)")

# DATA is the folder of the real collections; see the scripts. A finished step leaves a stamp, and
# runs again only after an edit to the code. The workflow resumes an unfinished one by itself.
STEPS := results_page studies catalogues albums untidy listening starter tagger teaching
MEASURED := Snakefile config.yaml docs/results.yaml $(wildcard benchmarks/*.py docs/studies/*.yaml) \
	$(shell find workflow -type f -not -name '*.pyc')

results: $(STEPS:%=results/finished/%)

results/finished/%: $(MEASURED) .venv/installed
	$(BIN)/python benchmarks/$*.py $(if $(DATA),"$(DATA)")
	mkdir -p $(@D) && touch $@

results/finished/studies: private BIN := build/encoders/bin
results/finished/studies: | build/encoders/installed

# Runs the demo with its jobs in envs/smlentf.yaml. Needs `conda` on the path.
test-conda: install
	$(BIN)/smlentf run demo --out build/conda --config demo_tracks=24 folds=2 dimensions=4 -- --software-deployment-method conda

# Needs root, and Debian's slurm-wlm, munge and iproute2. Its Slurm sees only loopback;
# without a second address there, the resolver takes IPv4 for absent.
test-cluster: install
	unshare --net sh -c 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && $(BIN)/pytest tests/cluster'
