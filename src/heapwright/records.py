"""A `NamedTuple` for the modules that every run of a C program imports.

`typing`'s own compiles each annotation, which costs a twentieth of a small run. This one leaves them as text,
so its users need `from __future__ import annotations`. It has no type parameters, and is not for compiled
modules.
"""

from collections import namedtuple
from typing import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class _Record(type):
        def __new__(cls, name, bases, namespace):
            if not bases:
                return super().__new__(cls, name, bases, namespace)
            fields = namespace["__annotations__"]
            defaults = [namespace[field] for field in fields if field in namespace]
            record = namedtuple(name, fields, defaults=defaults, module=namespace["__module__"])
            for key, value in namespace.items():
                if key not in fields:
                    setattr(record, key, value)
            return record

    class NamedTuple(metaclass=_Record):
        pass
