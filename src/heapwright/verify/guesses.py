"""Contracts guessed from types, for a library's functions. A guess settles nothing by itself."""

from __future__ import annotations

from itertools import combinations

from heapwright.budget import Budget
from heapwright.forms.commands import Annotation
from heapwright.forms.expressions import Global, Register
from heapwright.forms.flow import call_graph, expressions_of, reachable_functions
from heapwright.forms.program import Function, Program
from heapwright.forms.types import POINTER, STRUCT, Type
from heapwright.frontends.acsl.reader import read
from heapwright.options import Options
from heapwright.result import Result
from heapwright.verify.contract_portfolio import ContractPortfolio

_MOST_CANDIDATES = 16


def check_by_guess(program: Program, function: Function, options: Options, budget: Budget) -> Result:
    """The `ensures` keeps the most shapes with which small inputs show no leak and no broken shape."""
    scope: dict[str, Register | Global] = {
        variable.name: variable for variable in _globals(program, function)
    }
    scope |= {parameter.name: parameter for parameter in function.parameters if parameter.name}
    valid, shapes = [], []
    for name, variable in scope.items():
        is_global = isinstance(variable, Global)
        held = _shapes_in(name, variable.content if isinstance(variable, Global) else variable.type)
        shapes += held
        if not is_global and _is_holder(variable.type):
            valid.append(f"\\valid({name})")
    results = _shapes_in("\\result", function.result)
    requires = " && ".join(valid + shapes) or "\\true"
    subsets = [s for n in range(len(results + shapes), -1, -1) for s in combinations(results + shapes, n)]
    texts = [f"requires {requires};" + f" ensures {' && '.join(kept)};" * bool(kept) for kept in subsets]

    def portfolio(text: str) -> ContractPortfolio:
        function.annotations = [Annotation(text, function.position._replace(width=0), scope)]
        try:
            specification = read(program)
        finally:
            function.annotations = []
        return ContractPortfolio(program, specification, function, options, budget)

    natural = texts[subsets.index(tuple(results or shapes))]
    text = next((text for text in texts[:_MOST_CANDIDATES] if _fits(portfolio(text))), natural)
    return _qualified(portfolio(text).settle(), function, f"/*@ {text} */", options, bool(valid or shapes))


def _fits(portfolio: ContractPortfolio) -> bool:
    portfolio.search_small_inputs()
    return not portfolio.result.findings


def _qualified(result: Result, function: Function, contract: str, options: Options, is_guess: bool) -> Result:
    [part] = result.functions
    # A guessed clause stands nowhere in the source.
    findings = tuple(
        f._replace(position=function.position) if f.id == "postcondition" else f for f in result.findings
    )
    part = part._replace(
        clauses=tuple(clause._replace(position=function.position) for clause in part.clauses)
    )
    if result.verdict == "proved" and not is_guess:
        return result._replace(functions=(part,))
    if options.assume_shapes:
        return result._replace(
            findings=tuple(f._replace(notes=(*f.notes, f"under the guessed {contract}")) for f in findings),
            assumptions=(f"`{function.name}` has the guessed contract {contract}", *result.assumptions),
            functions=(part,),
        )
    reason = f"{result.verdict} under the guessed contract {contract}"
    return result._replace(
        verdict="unknown",
        findings=findings,
        artefacts=(),
        reason=f"`{function.name}` has no contract; paste the guess above it, or pass --assume-shapes",
        functions=(part._replace(verdict="unknown", reason=reason),),
    )


def _globals(program: Program, function: Function) -> list[Global]:
    names = {function.name, *reachable_functions(call_graph(program), function.name)}
    used = {
        part for name in names for command in program.functions[name].code for part in expressions_of(command)
    }
    return [variable for variable in program.globals if variable in used and variable.name.isidentifier()]


def _shape(root: str, type: Type) -> str:
    """Empty unless the type points to a struct that points to its own kind."""
    owner = type.target if type.kind == POINTER else None
    links = [field.name for field in owner.scalars() if field.type.target is owner] if owner else []
    if len(links) < 2:
        return f"\\list({root}, {links[0]})" if links else ""
    back = [link for link in links if any(word in link.lower() for word in ("prev", "parent"))][:1]
    forward = [link for link in links if link not in back]
    if len(links) == 2 and back and "parent" not in back[0].lower():
        return f"\\dlist({root}, {forward[0]}, {back[0]})"
    return f"\\{'ptree' if back else 'tree'}({root}, {', '.join(back + forward)})"


def _is_holder(type: Type) -> bool:
    return type.kind == POINTER and bool(type.target and type.target.size) and not _shape("", type)


def _shapes_in(name: str, type: Type) -> list[str]:
    """A struct that holds several pointers of one type, such as a head and a tail, counts only the first."""
    holder = type if type.kind == STRUCT else type.target if _is_holder(type) else None
    if holder is None:
        return [shape] if (shape := _shape(name, type)) else []
    if holder.kind != STRUCT:
        return [shape] if (shape := _shape(f"*{name}", holder)) else []
    firsts = {field.type.target: field for field in reversed(holder.scalars())}
    access = name + ("." if holder is type else "->")
    return [
        shape for field in reversed(firsts.values()) if (shape := _shape(access + field.name, field.type))
    ]
