"""Stage 4: groups and their properties."""
