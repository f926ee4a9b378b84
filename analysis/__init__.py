"""Measurements on series, and the expression language over them."""
