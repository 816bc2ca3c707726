"""Groove's grammars: a folder of GXL graphs, control programs and settings."""
