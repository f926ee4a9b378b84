"""The built-in recipes, and the checks of what a recipe needs."""
