"""Stage 1: galaxies as the finder sees them."""
