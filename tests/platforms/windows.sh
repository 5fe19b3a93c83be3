#!/usr/bin/env bash
# Install the wheel into a Windows Python, use it under Wine, and compare its scores with Linux's.
# This needs micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -euo pipefail
cd "$(dirname "$0")/../.."
bin=$PWD/.venv/bin here=$PWD/tests/platforms work=$PWD/build/windows
python=$work/python

if [ ! -e "$python/python.exe" ]; then
    micromamba create --quiet --yes --prefix "$python" --platform win-64 \
        --channel conda-forge --override-channels python=3.12
fi
rm -f "$python/DLLs/_wmi.pyd"  # It crashes Wine, and Python does without it.
"$bin/uv" pip install --quiet --only-binary :all: --reinstall-package smlentf --link-mode copy \
    --python "$bin/python" --python-platform x86_64-pc-windows-msvc --python-version 3.12 \
    --target "$python/Lib/site-packages" build/wheel/*.whl

# Wine's own C library lacks functions that NumPy calls, so conda-forge's is used.
unset PYTHONDONTWRITEBYTECODE
export WINEPREFIX=$work/prefix WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d;mscoree=d;mshtml=d"
if [ ! -e "$WINEPREFIX/ready" ]; then
    wine winecfg -v win10 >/dev/null 2>&1
    x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" \
        "$here/process_prng.c" -ladvapi32
    touch "$WINEPREFIX/ready"
fi
trap 'wineserver --kill || true' EXIT  # This ends only the programs of our own prefix.

on_windows=$WINEPREFIX/drive_c/journey on_linux=$work/on-linux
rm -rf "$on_windows" "$on_linux" "$WINEPREFIX"/drive_c/users/*/AppData/Local/smlentf
"$bin/python" "$here/library.py" "$on_linux"
cp -r "$on_linux" "$on_windows"
"$bin/python" "$here/journey.py" "$on_linux" >/dev/null &
wine "$python/python.exe" "$here/journey.py" 'C:\journey' </dev/null 2>&1 | cat  # It needs pipes.
wait $!
"$bin/python" "$here/compare.py" "$on_linux/scores.json" "$on_windows/scores.json"
