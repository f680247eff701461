"""The Inspect view: one group at a time, and why it came out as it did."""
