"""Turns the API description into C tables and thunks. SCons runs it."""
