"""The Learn view: eight lessons and a challenge, on the live finder."""
