#!/usr/bin/env bash
# Adds the objective's terms one at a time on flan-t5-small, then turns ranking on.
# Usage: EMPBOT_DATA=/path/to/data eval/ablation.sh
set -euo pipefail
cd "$(dirname "$0")/.."
export OMP_NUM_THREADS=1

train() {
    empbot train generator --config eval/ablation.toml --out "runs/ablation/$1" \
        --set "sentiment_weight=$2" --set "similarity_weight=$3" --set "critic_weight=$4"
}

measure() {
    empbot eval --model "runs/ablation/$1" --every 5 --candidates "$2" \
        -o "eval/results/ablation/$3.json"
}

# Two single-threaded halves of about equal length.
(
    train lm 0 0 0 && measure lm 1 1_lm
    train sentiment 0.4 0 0 && measure sentiment 1 2_sentiment
    train similarity 0.4 0.4 0 && measure similarity 1 3_similarity
) &
train critic 0.4 0.4 4
measure critic 1 4_critic
measure critic 8 5_ranked
wait $!
