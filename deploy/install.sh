#!/bin/sh
# Installs the project in the current folder into a new virtual environment. It needs a C compiler.
set -eu
case "$#:${1-}" in
2:cpu) backend="--torch-backend=cpu" ;;
2:cuda) backend="" ;; # the usual build of torch is the CUDA one
*) echo "Usage: $0 cpu|cuda FOLDER" >&2 && exit 2 ;;
esac
venv=$2
python3 -m venv "$venv"
"$venv/bin/pip" install --no-cache-dir --constraint requirements.lock uv

# dice-ml asks for xgboost, which Recourse never loads. Its nvidia-nccl-cu12 would overwrite files of torch's
# nvidia-nccl-cu13, and would put CUDA into the CPU images.
echo xgboost >"$venv/excluded.txt"
"$venv/bin/uv" pip install --no-cache --compile-bytecode --python "$venv" \
    --constraints requirements.lock --excludes "$venv/excluded.txt" $backend .
rm "$venv/excluded.txt"
"$venv/bin/pip" uninstall --yes uv
