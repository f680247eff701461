"""Stage 5: found groups against real ones."""
