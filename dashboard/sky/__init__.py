"""The sky map, which several views show."""
