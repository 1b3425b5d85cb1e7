"""Why a model gave its answer. Not named `explain`, which would hide the function."""
