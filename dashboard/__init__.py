"""An interactive page on the PFOF engine: state, views and the launcher."""
