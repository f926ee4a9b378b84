"""The types and file formats that every other package shares."""
