"""The user's own tables: file, to sheet, to columns with roles, to records."""
