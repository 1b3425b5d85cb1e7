"""Recipes, losses and trainers."""
