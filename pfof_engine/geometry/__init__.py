"""Stage 2: distances, mean separations and angles."""
