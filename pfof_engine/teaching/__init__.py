"""Small experiments that show how the finder works, each run on the finder itself."""
