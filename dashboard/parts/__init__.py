"""Pieces that every view uses."""
