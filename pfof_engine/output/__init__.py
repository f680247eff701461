"""Stage 6: tables, files and the recipe that repeats them."""
