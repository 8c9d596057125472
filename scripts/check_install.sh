#!/usr/bin/env bash
# Installs lsk outside the checkout, from a built wheel and from a local git URL, and runs `lsk demo` in each.
#
#   scripts/check_install.sh
#
# Both hold the last commit, not the working tree. PYTHON names a Python that has lsk (default: .venv's):
# the new environments take its versions, so that pip's cache serves them. The demo runs offline on the
# tests' model and embedder.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-$root/.venv/bin/python}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset LSK_DB LSK_MODELS LSK_OFFLINE PYTHONPATH
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
renice -n 10 -p $$ >/dev/null || true

cd "$work"
git clone --quiet "$root" source
"$python" -m pip wheel --quiet --no-deps --wheel-dir dist ./source
"$python" -m pip list --format freeze --exclude lsk-tui >versions.txt
models=$(PYTHONPATH=$root "$python" -c 'from tests.support import assets; print(assets.fetch())')

check() {
    echo "== From $2"
    mkdir -p "$work/$1/home"
    cd "$work/$1"
    "$python" -m venv --without-pip env
    "$python" -m pip --python env/bin/python install --quiet --no-compile --constraint ../versions.txt "$2"
    cp -Rs "$models" models
    printf '[engine]\nthreads = 1\n' >lsk.toml
    export HOME=$PWD/home LSK_OFFLINE=1
    env/bin/lsk demo --model smollm2-135m --time 5s
    env/bin/lsk export traces demo --model smollm2-135m >traces.jsonl
    [[ -s traces.jsonl ]]
    rm -rf env
}

(check wheel "$(echo "$work"/dist/*.whl)")
(check git "git+file://$work/source")
echo "The install check passed."
