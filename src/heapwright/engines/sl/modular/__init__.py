"""Contracts over shapes that have numbers as parameters, proved call by call with the shapes as written."""
