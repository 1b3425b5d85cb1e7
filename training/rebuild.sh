#!/usr/bin/env bash
# Trains every shipped model, puts it in the package and measures it. Run it again to resume.
# Usage: EMPBOT_DATA=/path/to/data training/rebuild.sh
set -euo pipefail
cd "$(dirname "$0")/.."
: "${EMPBOT_DATA:?set it to the data folder that docs/data.md describes}"

# On Linux, reusing freed memory saves the page faults of a fresh buffer for every tensor.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=4000000000:glibc.malloc.trim_threshold=4000000000

# The shipped models were trained with PRECISION=int8, which needs an x86 CPU.
precision=(--set "precision=${PRECISION:-auto}")

# Two processes, so a step has twice a recipe's batch_size.
train() {
    OMP_NUM_THREADS=1 torchrun --nproc-per-node 2 --master-addr 127.0.0.1 \
        -m empbot train "$1" --config "$2" --out "runs/${run_name:-$2}" "${precision[@]}" "${@:3}"
}

ship() {
    mkdir -p "empbot/weights/$1"
    cp "runs/$1/model/"* "empbot/weights/$1/"
}

train critic critic
ship critic
train critic critic-large
ship critic-large

run_name=paper-critic train critic training/paper/critic.toml
train generator paper --critic runs/paper-critic
ship paper

train generator chat
ship chat

# Each process would hold the whole base model, so these run as one.
empbot train generator --config training/chat-large/first_stage.toml "${precision[@]}" \
    --out runs/chat-large-first
empbot train generator --config chat-large "${precision[@]}" --out runs/chat-large
ship chat-large

train safety safety
ship safety
train guard guard
ship guard

python training/tables.py emotions -o runs/emotions_data
train classifier emotions
ship emotions

python eval/critic.py -o eval/results/critic.json
python eval/critic.py --model critic-large -o eval/results/critic-large.json
python eval/generator.py --model paper -o eval/results/paper.json
python eval/generator.py --model chat --every 5 -o eval/results/chat.json
python eval/generator.py --model chat-large --every 50 -o eval/results/chat-large.json
python eval/safety.py -o eval/results/safety.json
python eval/emotions.py -o eval/results/emotions.json
python eval/skills.py -o eval/results/skills.json
python eval/skills.py --model critic-large -o eval/results/skills_large.json
python eval/guard.py play -o eval/replies/guard.jsonl
echo "Have a reader mark eval/replies/guard.jsonl, then run eval/guard.py count and eval/publish.py."
