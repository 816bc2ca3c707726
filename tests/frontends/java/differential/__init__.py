"""Generates Java programs, and compares what heapwright computes for them with the virtual machine."""
