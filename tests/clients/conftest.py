import pytest

from heapwright import Options, check


@pytest.fixture
def checked(tmp_path):
    """Checks a library that is given as text."""

    def run(text, name="library.c", **settings):
        (tmp_path / name).write_text(text)
        return check(tmp_path / name, Options(timeout=120, **settings))

    return run


@pytest.fixture
def unproved(checked):
    """The verdict on each function of such a library that is not proved."""
    return lambda text: {
        part.name: part.verdict for part in checked(text).functions if part.verdict != "proved"
    }
