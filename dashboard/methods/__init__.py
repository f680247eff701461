"""The Methods view: the paper's finder and the refined one, side by side."""
