#!/bin/sh
# install.sh cpu|cuda FOLDER: installs the project in the current folder into a new virtual environment.
set -eu
torch=$1 venv=$2
python -m venv "$venv"
"$venv/bin/pip" install --no-cache-dir --constraint requirements.lock uv

# dice-ml asks for xgboost, which Recourse never loads. Its nvidia-nccl-cu12 would overwrite files of torch's
# nvidia-nccl-cu13, and would put CUDA into the CPU images.
echo xgboost >"$venv/excluded.txt"
set -- --no-cache --compile-bytecode --python "$venv" --constraints requirements.lock --excludes "$venv/excluded.txt"
if [ "$torch" = cpu ]; then set -- "$@" --torch-backend cpu; fi
"$venv/bin/uv" pip install "$@" .
"$venv/bin/pip" uninstall --yes uv
