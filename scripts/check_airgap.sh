#!/usr/bin/env bash
# Makes a bundle. Then, with no network, no compiler and an empty home, installs lsk from it and does a whole job.
#
#   scripts/check_airgap.sh [PACKAGE.argosmodel] [OPTION for `lsk bundle create`]...
#
# The package must translate English to German; the default is the tests' own. PYTHON names a Python that has
# lsk (default: .venv's). Wheels are kept in LSK_TEST_CACHE, so llama.cpp is compiled only the first time.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-$root/.venv/bin/python}
cache=${LSK_TEST_CACHE:-$HOME/.cache/lsk-tests}
package=
if [[ ${1:-} == *.argosmodel ]]; then
    package=$(realpath "$1")
    shift
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{near/models,far/home,far/bin} "$cache/wheels"
unset LSK_DB LSK_MODELS LSK_OFFLINE
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

echo "== The connected machine"
cd "$work/near"
ln -s "$cache/wheels" models/wheels
PYTHONPATH=$root "$python" - "$package" <<'PYTHON'
import sys

from lsk_tui.assets.argos import pull
from lsk_tui.events import finish
from lsk_tui.settings import load_settings
from tests.support import argos, assets

settings = load_settings()
assets.link(assets.fetch(), settings.models)
for package in [sys.argv[1]] if sys.argv[1] else [argos.package("en", "de"), argos.package("de", "en")]:
    finish(pull(settings, package))
PYTHON
"$python" -m lsk_tui bundle create ../far/study.tar --model smollm2-135m --languages en,de --no-fetch --wheels "$@"

cd "$work/far"
ln -s "$("$python" -c 'import sys; print(sys._base_executable)')" bin/python3
printf '[engine]\nthreads = 1\n' >lsk.toml
cat >questions.csv <<'CSV'
question,A,B,C,answer,split
What is the colour of the sky?,blue,green,black,A,train
What is the colour of grass?,red,green,white,B,train
What is the capital of France?,Madrid,Berlin,Paris,C,train
Which of these is a food?,bread,chair,window,A,train
What is the colour of milk?,black,white,red,B,test
What is the capital of Spain?,Rome,Lisbon,Madrid,C,test
CSV
cat >job.sh <<'JOB'
set -eux
python3 -c 'import socket; assert [name for _, name in socket.if_nameindex() if name.startswith("e")] == []'
python3 -c 'import tarfile; tarfile.open("study.tar").extract("install.py")'
python3 install.py study.tar
PATH=$PWD/lsk-env/bin:$PATH
lsk import questions.csv --name quiz
lsk doctor quiz --model smollm2-135m --languages en,de
lsk translate quiz --languages de
lsk run quiz --model smollm2-135m --languages en,de --max-tokens 16
lsk report quiz --model smollm2-135m --json >report.json
lsk export traces quiz --model smollm2-135m >traces.jsonl
lsk ask "What is the capital of Germany?" --choice Berlin --choice Paris --model smollm2-135m --language de --max-tokens 16
python3 - <<'PYTHON'
import json

assert json.load(open("report.json"))["questions"] == 2
german = [trace for trace in map(json.loads, open("traces.jsonl")) if trace["language"] == "de"]
assert any("Hauptstadt" in (trace["prompt"] or "") and trace["answer"] for trace in german)
PYTHON
JOB

echo "== The air-gapped machine"
isolate=(unshare -n)
[[ $EUID == 0 ]] || isolate+=(--map-root-user)
"${isolate[@]}" env -i HOME="$PWD/home" PATH="$PWD/bin" LANG=C.UTF-8 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$BASH" job.sh
echo "The air-gap check passed."
