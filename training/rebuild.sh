#!/usr/bin/env bash
# Trains every shipped model, puts it in the package and measures it. Run it again to resume.
# Usage: EMPBOT_DATA=/path/to/data training/rebuild.sh
set -euo pipefail
cd "$(dirname "$0")/.."
: "${EMPBOT_DATA:?set it to the data folder that docs/data.md describes}"

# On Linux, reusing freed memory saves the page faults of a fresh buffer for every tensor.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=4000000000:glibc.malloc.trim_threshold=4000000000

train() {
    OMP_NUM_THREADS=1 torchrun --nproc-per-node 2 --master-addr 127.0.0.1 \
        -m empbot train "$1" --config "training/$2.toml" --out "runs/$2"
}

ship() {
    mkdir -p "empbot/weights/$2"
    cp "runs/$2/model/"* "empbot/weights/$2/"
    python "eval/$1.py" --model "$2" -o "eval/results/$2.json"
}

train critic critic
ship critic critic
train generator paper
ship generator paper
python eval/safety.py -o eval/results/safety.json
