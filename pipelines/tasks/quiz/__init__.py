"""Tasks that teach a model to cope with free wording."""
