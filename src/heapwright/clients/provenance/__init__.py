"""The data-flow analysis behind `usage.py`: where each register's value came from, command by command."""
