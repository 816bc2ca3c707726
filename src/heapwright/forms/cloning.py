"""Copies of commands. A compiled class allows no `copy.copy`, so each goes through its constructor."""

from __future__ import annotations

from heapwright.forms import commands
from heapwright.forms.commands import Command

#: The attributes that each constructor takes, in its order. A test checks that no command is missing.
PARAMETERS: dict[type[Command], tuple[str, ...]] = {
    commands.Assign: ("target", "value"),
    commands.Input: ("target", "source"),
    commands.Calculate: ("target", "operation", "arguments"),
    commands.Load: ("target", "address", "offset", "type"),
    commands.Store: ("address", "offset", "type", "value"),
    commands.Allocate: ("target", "size", "storage", "content"),
    commands.Free: ("pointer",),
    commands.Bulk: ("operation", "arguments"),
    commands.Intrinsic: ("target", "operation", "arguments"),
    commands.Branch: ("condition",),
    commands.Call: ("target", "callee", "arguments"),
    commands.Return: ("value",),
    commands.Release: ("registers",),
    commands.Stop: ("how",),
    commands.Fail: ("id", "message"),
    commands.Unmodelled: ("reason",),
    commands.Mark: (),
}


def clone(command: Command) -> Command:
    """It shares its expressions with the original."""
    kind = type(command)
    twin = kind(*(getattr(command, name) for name in PARAMETERS[kind]))
    for name in dir(command):
        if not name.startswith("_") and not callable(value := getattr(command, name)):
            setattr(twin, name, value)
    return twin
