"""Labelled graphs, matching, and canonical forms up to isomorphism."""
