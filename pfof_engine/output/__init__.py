"""Stage 7: tables, files and the recipe that repeats them."""
