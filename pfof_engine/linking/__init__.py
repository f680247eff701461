"""Stage 3: near pairs, and which of them are friends."""
