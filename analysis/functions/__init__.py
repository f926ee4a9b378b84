"""The functions of the expression language. Every module here is loaded when the first expression is parsed."""
