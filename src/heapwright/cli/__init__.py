"""The verbs of the command line. They hold no logic of their own."""
