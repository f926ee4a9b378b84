"""Generated series: `signals` are their components, and `subjects` say how these are combined."""
