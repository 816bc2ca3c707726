"""What each id of a finding means, and what to do about it."""

from __future__ import annotations

from typing import NamedTuple


class Rule(NamedTuple):
    summary: str
    advice: str


_RULES = {
    "invalid-deref": Rule(
        "A null, freed, uninitialised or out-of-bounds pointer is dereferenced",
        "Follow the trace to where the pointer or the index got its value. Test the result of each "
        "allocation, compare an index with the size before the access, and do not use a block after it is "
        "freed.",
    ),
    "invalid-free": Rule(
        "A pointer that is not the start of a live heap block is freed",
        "The trace shows where the block came from, and any earlier `free`. Give each block one owner, "
        "and free it through the pointer that the allocation returned.",
    ),
    "leak": Rule(
        "A heap block becomes unreachable before it is freed",
        "The finding is where the last pointer to the block is lost. Free the block before that, on error "
        "paths too. Keep the old pointer until `realloc` has succeeded.",
    ),
    "stack-overflow": Rule(
        "A local or an `alloca` is too large, or a recursion never ends",
        "Bound the size or take the memory from the heap. Give the recursion a case in which it ends.",
    ),
    "assertion": Rule(
        "An assertion does not hold",
        "The trace shows a run that breaks it. If there is no trace, the annotations before the assertion "
        "are too weak to prove it.",
    ),
    "arithmetic": Rule(
        "A division by zero, a bad shift or a signed overflow",
        "Test the operands before the operation, or compute in a wider or an unsigned type.",
    ),
    "precondition": Rule(
        "A call does not meet the callee's precondition",
        "Establish the condition before the call, or add it to the caller's own `requires`.",
    ),
    "postcondition": Rule(
        "A function does not meet its postcondition",
        "Correct the code or the `ensures` clause. After a loop, only what its invariant states may be "
        "known.",
    ),
    "invariant": Rule(
        "An invariant does not hold",
        "A loop's invariant must hold on entry and after each round. A public function must leave its "
        "objects consistent on every path, also after a failed allocation.",
    ),
    "variant": Rule(
        "A variant does not decrease, or is not bounded",
        "Choose an expression that is never negative, and that each round or recursive call makes smaller.",
    ),
    "assigns": Rule(
        "A function writes outside its assigns clause",
        "Remove the write, or add its place to `assigns`, and to `loop assigns` of each loop around it.",
    ),
    "needs-precondition": Rule(
        "A client can cause a fault that a precondition would rule out",
        "If clients may make this call, handle the case in the function. If they may not, paste the "
        "`requires` clause that the message offers above the function.",
    ),
    "temporal": Rule(
        "A temporal clause does not hold",
        "The trace shows a run that breaks the formula. Correct the code, or the formula if that run is "
        "meant.",
    ),
    "nontermination": Rule(
        "A run never ends",
        "The trace leads to a state that comes back for ever. Make each round advance, or exclude that "
        "input.",
    ),
    "vacuous": Rule(
        "No state meets the precondition, or every run is cut off",
        "A proof would say nothing. Look for clauses that contradict each other, or an `abort` on every "
        "path.",
    ),
    "message": Rule(
        "A TVP program may report a message",
        "See whether the structure stands for a real heap. If it does not, add an instrumentation predicate.",
    ),
    "bad-configuration": Rule(
        "The model reaches a bad configuration", "The trace shows the steps from an initial configuration."
    ),
    "not-valid": Rule("The formula is not valid", "The message gives values for which it is false."),
    "satisfiable": Rule("The formula is satisfiable", "The message gives a heap that satisfies it."),
    "syntax": Rule(
        "The input does not parse",
        "If your compiler accepts the file, give heapwright the same include folders and macros, as "
        "through a `compile_commands.json`. List a file that is not built under `exclude` in "
        "`heapwright.toml`.",
    ),
    "input": Rule(
        "The input cannot be checked",
        "Correct what the message names, or list the file under `exclude` in `heapwright.toml`.",
    ),
    "usage": Rule(
        "The options do not fit the input",
        "Correct the option or the setting that the message names. `heapwright check --help` lists them.",
    ),
    "unknown": Rule(
        "Neither a proof nor a counterexample was found",
        "This is not a fault. The message says which check is open or which limit was reached, and what "
        "would help. With `--allow-unknown` it does not fail the run.",
    ),
}
_ALIASES = {"unsupported": "input"} | {
    f"{stage}.error": "input" for stage in ("parser", "type", "typechecker", "consistency")
}


def rule(id: str) -> Rule:
    """An id of Viper's says what failed and why, as in `assert.failed:assertion.false`."""
    if known := _RULES.get(_ALIASES.get(id, id)):
        return known
    summary = id.replace(".", " ").replace(":", ": ").capitalize()
    return Rule(
        summary,
        "This does not follow from the annotations. Correct the code, or state the missing fact or "
        "permission in the precondition, the loop invariant or the callee's postcondition.",
    )
