#!/usr/bin/env bash
# Run each compiled kernel against its reference on an emulated Arm processor.
# This needs micromamba, and Debian's qemu-user-static, libc6-arm64-cross and libstdc++6-arm64-cross.
set -euo pipefail
cd "$(dirname "$0")/../.."
bin=$PWD/.venv/bin work=$PWD/build/arm
python=$work/python

if [ ! -e "$python/bin/python3.12" ]; then
    micromamba create --quiet --yes --prefix "$python" --platform linux-aarch64 \
        --channel conda-forge --override-channels python=3.12
fi
"$bin/uv" pip install --quiet --reinstall-package smlentf --link-mode copy \
    --python "$bin/python" --python-platform aarch64-manylinux_2_28 --python-version 3.12 \
    --target "$python/lib/python3.12/site-packages" build/wheel/*.whl pytest hypothesis

rm -rf "$work/cache"
SMLENTF_CACHE=$work/cache OPENBLAS_NUM_THREADS=1 \
    qemu-aarch64-static -cpu "${ARM_CPU:-neoverse-n1}" -L /usr/aarch64-linux-gnu \
    "$python/bin/python3.12" tests/platforms/kernels.py
