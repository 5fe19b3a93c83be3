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

# QEMU's default processor has the matrix extension SME, which QEMU 7 emulates wrongly. There,
# even NumPy alone warns in matmul and returns wrong products. So a real processor is named.
on_arm() {
    SMLENTF_CACHE=$work/cache OPENBLAS_NUM_THREADS=1 PYTHONWARNINGS=error::RuntimeWarning \
        qemu-aarch64-static -cpu neoverse-n1 -L /usr/aarch64-linux-gnu "$python/bin/python3.12" "$@"
}
unset PYTHONDONTWRITEBYTECODE
rm -rf "$work/cache"
on_arm tests/platforms/kernels.py
on_arm tests/platforms/scores.py "$work/arm.json"
"$bin/python" tests/platforms/scores.py "$work/x86.json"
"$bin/python" tests/platforms/compare.py "$work/x86.json" "$work/arm.json"
