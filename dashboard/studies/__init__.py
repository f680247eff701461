"""The Studies tab: the report on a tuning, and the paper's experiments."""
