#!/usr/bin/env bash
# The published comparison, on every fifteenth listener turn of EmpatheticDialogues' test split.
# Usage: EMPBOT_DATA=/path/to/data eval/compare.sh [SYSTEM...]
# The systems named (chat, paper, smollm2) reply afresh; the others' replies are those in eval/replies.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${EMPBOT_DATA:?set it to the data folder that docs/data.md describes}"

for name in "$@"; do
    if [ "$name" = smollm2 ]; then
        python eval/smollm.py -o eval/replies/smollm2.jsonl
    else
        empbot eval --every 15 --model "$name" --no-scores --save-replies eval/replies
    fi
done

files=()
for name in chat paper smollm2; do files+=(--replies "eval/replies/$name.jsonl"); done
for name in empbot_authors dodeca moel mime kemp; do
    files+=(--replies "$EMPBOT_DATA/peer_replies/$name.jsonl")
done
empbot eval --every 15 "${files[@]}" -o eval/results/comparison.json -o runs/comparison.html
