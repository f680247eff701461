"""The Data view: from a visitor's files to a catalog that can be published."""
