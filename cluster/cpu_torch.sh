#!/bin/sh
# Usage: cpu_torch.sh PIP CONSTRAINTS
# Installs the CPU build of torch. On Linux, pip's usual one brings several GB of CUDA with it.
# TORCH_INDEX is where to get it if it is not on this machine; empty means pip's own settings.
set -eu
[ "$(uname)" = Linux ] || exit 0

index=${TORCH_INDEX-https://download.pytorch.org/whl/cpu}
set -- "$1" install --quiet --no-deps --constraint "$2"
"$@" --no-index torch 2>/dev/null || "$@" ${index:+--index-url "$index"} torch
