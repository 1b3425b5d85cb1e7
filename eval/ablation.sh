#!/usr/bin/env bash
# Adds the objective's terms one at a time on flan-t5-small, then turns ranking on.
# Usage: EMPBOT_DATA=/path/to/data eval/ablation.sh
set -euo pipefail
cd "$(dirname "$0")/.."

models=()
train() {
    empbot train generator --config eval/ablation.toml --out "runs/ablation/$1" \
        --set "sentiment_weight=$2" --set "similarity_weight=$3" --set "critic_weight=$4"
    models+=(--model "runs/ablation/$1")
}

train lm 0 0 0
train sentiment 0.4 0 0
train similarity 0.4 0.4 0
train critic 0.4 0.4 4
empbot eval --every 15 "${models[@]}" --candidates 1 -o eval/results/ablation.json
empbot eval --every 15 --model runs/ablation/critic -o eval/results/ablation_ranked.json
