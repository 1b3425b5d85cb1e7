#!/usr/bin/env bash
# The published comparison, on every fifth listener turn of EmpatheticDialogues' test split.
# Usage: EMPBOT_DATA=/path/to/data eval/compare.sh
set -euo pipefail
cd "$(dirname "$0")/.."
: "${EMPBOT_DATA:?set it to the data folder that docs/data.md describes}"

[ -f eval/replies/smollm2.jsonl ] || python eval/smollm.py -o eval/replies/smollm2.jsonl
peers=()
for name in empbot_authors dodeca moel mime kemp; do
    peers+=(--replies "$EMPBOT_DATA/peer_replies/$name.jsonl")
done
empbot eval --every 5 --model chat --model paper "${peers[@]}" \
    --replies eval/replies/smollm2.jsonl --save-replies eval/replies \
    -o eval/results/comparison.json -o runs/comparison.html
