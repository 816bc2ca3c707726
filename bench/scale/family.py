"""What the scale benchmark times."""

from collections.abc import Callable
from typing import NamedTuple


class Family(NamedTuple):
    name: str
    #: The usual size. Ten times that is timed too.
    size: int
    #: The name and text of each file, for a size.
    files: Callable[[int], dict[str, str]]
    #: What follows `heapwright`, in the folder of those files. `{n}` is the size.
    arguments: str
    #: Whether the second run is timed, as for a cache.
    is_repeated: bool = False
