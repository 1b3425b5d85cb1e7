"""Judging replies."""
