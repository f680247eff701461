"""The main view: scores, sky map, heat map and maps by halo mass."""
