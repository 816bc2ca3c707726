"""The `requires` that a result states, and the contracts that it shows."""

from pathlib import Path

QUEUE = Path(__file__).with_name("queue.c").read_text()
VECTOR = Path(__file__).with_name("integers.c").read_text()
GET = "int vector_get("


def test_a_stated_requires_gives_a_proof_when_pasted(checked, unproved):
    result = checked(VECTOR)
    assert [part.name for part in result.functions if part.verdict != "proved"] == ["vector_get"]
    [requires] = [part.requires for part in result.functions if part.requires]
    assert requires == "i < v->length"
    pasted = VECTOR.replace(GET, f"/*@ requires client: {requires}; */\n{GET}")
    assert unproved(pasted) == {}


def test_a_requires_that_is_too_weak_gives_no_proof(unproved):
    pasted = VECTOR.replace(GET, f"/*@ requires client: i <= v->length; */\n{GET}")
    assert list(unproved(pasted)) == ["vector_get"]


def test_a_requires_that_no_client_meets_gives_no_proof(unproved):
    pasted = VECTOR.replace(GET, f"/*@ requires client: v->length > v->capacity; */\n{GET}")
    assert list(unproved(pasted)) == ["vector_get"]


def test_contracts_say_who_owns_what(checked):
    notes = "\n".join(checked(QUEUE, show_contracts=True).notes)
    assert "queue_new:\n    the result is the caller's to release" in notes
    assert "/*@ requires \\valid(q); frees q; */" in notes
