"""Stage 6: scores over many settings, and the best of them."""
