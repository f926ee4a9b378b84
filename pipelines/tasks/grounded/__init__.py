"""Questions whose answers are measured on the series. Each topic has a module of question families."""
