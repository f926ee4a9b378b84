"""One module for each topic, which defines `TOPIC`. Every module here is found automatically."""
