"""The most general client of a library, as C.

`any_N()` returns a container that any sequence of public calls has built. A call that needs a second
container gets it from the same function, so that function's summary is the container's invariant.
Each call stands under a switch, and so does freeing what it hands over.
"""

from __future__ import annotations

import re
from itertools import product

from heapwright.clients.c.interface import Interface, gives, is_callback, links_of, pointee, takes
from heapwright.forms.expressions import Register
from heapwright.forms.program import Function
from heapwright.forms.types import BOOL, INTEGER, POINTER, VOID, Type

SWITCH = "__VERIFIER_nondet_switch_"
MEMBER, DETACHED, HEAD = "is a member of the container", "is detached", "is the head"

_PRELUDE = """
int __VERIFIER_nondet_int(void);
long __VERIFIER_nondet_long(void);
_Bool __VERIFIER_nondet_bool(void);
void *__VERIFIER_nondet_pointer(void);
void __VERIFIER_assume(int);
static void client_action() {}
static int client_number() { return __VERIFIER_nondet_int(); }
static void *client_word() { return __VERIFIER_nondet_pointer(); }
static _Bool client_truth() { return __VERIFIER_nondet_bool(); }
"""
_EITHER = "__VERIFIER_nondet_int()"


class Unusable(Exception):
    """No client can be written for this function."""


class Use:
    """One way in which a client calls a function."""

    def __init__(
        self, number: int, function: Function | None, roles: dict[str, str], traversal: Use | None
    ) -> None:
        self.number = number
        self.function = function  #: None where the client only sets a field
        self.roles = roles  #: for each parameter that is a node
        self.traversal = traversal  #: the use that opens the iterator on which it works
        self.is_basic = False  #: a constructor or a destructor, without which nothing else can be tried
        self.is_on = False
        self.may_own = False
        self.owns = False  #: the caller must free what the call returns, or the node that it was given
        self.is_sampled = False  #: some argument takes only a few of its values
        self.before: list[str] = []
        self.after: list[str] = []
        self.inner: list[Use] = []


class Client:
    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self.uses: list[Use] = []
        self.unusable: dict[Function, str] = {}
        self.assumptions: set[str] = set()
        self._starts: dict[Type, list[Use]] = {container: [] for container in interface.containers}
        self._steps: dict[Type, list[Use]] = {container: [] for container in interface.containers}
        self._endings: list[Use] = []
        self._covered: set[Function] = set()
        for container in interface.containers:
            self._add_life(container)
        for iterator in interface.iterators:
            for opener in interface.openers(iterator):
                self._add_traversal(iterator, opener)
        for function in interface.functions:
            if function not in self._covered:
                subject = self._container_of(function)
                (self._steps[subject] if subject else self._endings).extend(self._uses(function, subject))

    def _container_of(self, function: Function) -> Type | None:
        interface = self.interface
        structs = [pointee(p.type) or pointee(p.type, 2) for p in function.parameters]
        direct = (struct for struct in structs if struct in interface.containers)
        holding = (
            c
            for c in interface.containers
            for s in structs
            if s in interface.nodes and s and interface.entries(c, s)
        )
        return next(direct, None) or next(holding, None)

    def _new(self, function: Function | None, roles: dict[str, str], traversal: Use | None = None) -> Use:
        self.uses.append(Use(len(self.uses), function, roles, traversal))
        return self.uses[-1]

    # The life of a container

    def _add_life(self, container: Type) -> None:
        interface = self.interface
        for function in [] if container in interface.heads else interface.constructors(container):
            for use in self._uses(function, None, made=container):
                use.is_basic = True
                use.after.append("self = made;")
                self._starts[container].append(use)
        for index, function in enumerate(interface.destructors(container)):
            use = self._new(function, {})
            self._covered.add(function)
            use.is_basic = index == 0
            use.before = [
                f"{container} *self = {self._any(container)};",
                *self._destroy(function, "self", use),
            ]
            self._endings.append(use)
        for name, type in interface.unset_callbacks(container):
            self._steps[container].append(self._new(None, {}))
            self.uses[-1].before = [f"self->{name} = {self._callback(type)};"]

    def _any(self, container: Type) -> str:
        return f"any_{self.interface.containers.index(container)}()"

    def _destroy(self, destructor: Function, variable: str, use: Use) -> list[str]:
        rest = [self._plain(parameter, use) for parameter in destructor.parameters[1:]]
        call = f"{destructor.name}({', '.join([variable, *rest])});"
        return [call] if self.interface.frees_header(destructor) else [call, f"__builtin_free({variable});"]

    def _dispose(self, struct: Type, variable: str, use: Use) -> list[str]:
        if struct in self.interface.containers:
            return [f"end_{self.interface.containers.index(struct)}({variable});"]
        return self._ending(struct, variable, use)

    def _ending(self, struct: Type, variable: str, use: Use) -> list[str]:
        destructors = self.interface.destructors(struct)
        return (
            self._destroy(destructors[0], variable, use) if destructors else [f"__builtin_free({variable});"]
        )

    def _add_traversal(self, iterator: Type, opener: Function) -> None:
        """A function goes with the opener whose name begins most like its own."""
        interface = self.interface
        container = self._container_of(opener)
        openers, closers = interface.openers(iterator), interface.destructors(iterator)
        self.assumptions.add("while an iterator is in use, its container is changed only through it")
        for traversal in self._uses(opener, container, made=iterator) if container else []:
            self._steps[container or iterator].append(traversal)
            traversal.after[:0] = (
                self._dispose(iterator, "made", traversal)
                if gives(opener, iterator)
                else [f"*made = ({iterator}){{0}};"]
            )
            self._covered.update(closers[:1])
            for function in interface.functions:
                fit = {other: _shared_start(function.name, other.name) for other in openers}
                if (
                    takes(function, iterator)
                    and function not in openers + closers
                    and fit[opener] == max(fit.values())
                ):
                    traversal.inner += self._uses(function, container, traversal=traversal)
        if len(openers) > 1:
            self.assumptions.add(
                "an iterator is used with the functions that are named like the one that began it"
            )

    # One call

    def _uses(
        self,
        function: Function,
        container: Type | None,
        made: Type | None = None,
        traversal: Use | None = None,
    ) -> list[Use]:
        self._covered.add(function)
        nodes = {
            p.name: self._roles(p, container)
            for p in function.parameters
            if pointee(p.type) in self.interface.nodes
        }
        count = len(self.uses)
        try:
            if not all(nodes.values()):
                raise Unusable("no client can come by its node")
            for roles in product(*nodes.values()):
                self._call(
                    self._new(function, dict(zip(nodes, roles, strict=True)), traversal),
                    function,
                    container,
                    made,
                )
        except Unusable as cause:
            del self.uses[count:]
            self.unusable[function] = str(cause)
        return self.uses[count:]

    def _roles(self, parameter: Register, container: Type | None) -> list[str]:
        node = pointee(parameter.type) or parameter.type
        if node is container:
            return [HEAD, MEMBER]
        is_held = container is not None and self.interface.entries(container, node)
        return [MEMBER] * bool(is_held) + [DETACHED] * bool(self._node_maker(node))

    def _node_maker(self, node: Type) -> Function | None:
        return next((f for f in self.interface.constructors(node) if pointee(f.result) is node), None)

    def _call(self, use: Use, function: Function, container: Type | None, made: Type | None) -> None:
        if function.result.is_aggregate:
            raise Unusable("it returns a struct")
        free = [container] if container else []  # `self` goes to the first parameter that can take it.
        arguments = [
            self._argument(use, parameter, f"p{use.number}_{n}", free, made, container)
            for n, parameter in enumerate(function.parameters)
        ]
        call = f"{function.name}({', '.join(arguments)})"
        result = pointee(function.result)
        if made is not None and gives(function, made):
            use.before.insert(0, f"{made} *made = 0;")
            status = f"if ({call}) made = 0;" if _is_status(function) else f"{call};"
            use.before += [f"made = {call};" if result is made else status, "if (!made) __builtin_exit(0);"]
        elif (
            result in self.interface.containers
            and result not in self.interface.heads
            and self.interface.allocates(function)
        ):
            use.before.append(f"{result} *result = {call};")
            use.after[:0] = self._adopt(use, result or function.result, "result", container)
        elif function.result.kind == POINTER and not use.may_own and not _is_opaque(function.result):
            use.before.append(f"void *result = (void *){call};")
            self._may_free(use, "result")
        else:
            use.before.append(f"{call};")

    def _may_free(self, use: Use, variable: str) -> None:
        use.may_own = True
        use.after.insert(0, f"if ({SWITCH}owns_{use.number}()) __builtin_free({variable});")

    def _adopt(self, use: Use, struct: Type, variable: str, container: Type | None) -> list[str]:
        """The run goes on with either container, and the other is taken down."""
        if struct is not container:
            return [f"if ({variable}) {{", *self._dispose(struct, variable, use), "}"]
        swap = f"if ({_EITHER}) {{ {struct} *other = self; self = {variable}; {variable} = other; }}"
        guard = "1" if struct in self.interface.heads else variable
        return [
            f"if ({guard} && {variable} != self) {{",
            *[swap] * (use.traversal is None),
            *self._dispose(struct, variable, use),
            "}",
        ]

    def _argument(
        self,
        use: Use,
        parameter: Register,
        name: str,
        free: list[Type],
        made: Type | None,
        container: Type | None,
    ) -> str:
        interface, type = self.interface, parameter.type
        struct, outer = pointee(type), pointee(type, 2)
        if made is not None and outer is made:
            return "&made"
        if made is not None and struct is made:
            space = f"__builtin_malloc(sizeof({made}))" if made in interface.containers else f"&({made}){{0}}"
            use.before += [f"{made} *made = {space};", "if (!made) __builtin_exit(0);"]
            return "made"
        if parameter.name in use.roles and struct is not None:
            return self._node(use, struct, name, use.roles[parameter.name], container)
        held = outer if outer in interface.heads else struct
        if held is not None and held in interface.containers:
            if held not in free or use.traversal is not None:
                self.assumptions.add("no call is given the same container twice")
                use.before.append(f"{held} *{name} = {self._any(held)};")
                use.after += self._adopt(use, held, name, container)
            else:
                name = "self"
                free.remove(held)
            return "&" * (held is outer) + name
        if struct in interface.iterators and use.traversal is not None:
            return "made"
        if struct is not None and struct in interface.settings:
            [first, *_] = interface.initialisers(struct)
            self.assumptions.add(f"a `{struct}` is as `{first.name}` leaves it")
            arguments = [f"&{name}", *(self._plain(other, use) for other in first.parameters[1:])]
            use.before += [f"{struct} {name};", f"{first.name}({', '.join(arguments)});"]
            return f"&{name}"
        if outer is not None and outer in interface.containers:
            use.before.append(f"{outer} *{name} = 0;")
            use.after += self._adopt(use, outer, name, container)
            return f"&{name}"
        return self._result_space(use, type, name) if _is_result_space(type) else self._plain(parameter, use)

    def _result_space(self, use: Use, type: Type, name: str) -> str:
        target = type.target or type
        self.assumptions.add("a pointer to a number or to a pointer points to one variable of the caller's")
        is_block = target.kind == POINTER and not _is_opaque(target)
        value = "0" if is_block else f"__VERIFIER_nondet_{'pointer' if target.kind == POINTER else 'long'}()"
        use.before.append(f"{target} {name} = ({target}){value};")
        if is_block and not use.may_own:
            self._may_free(use, name)
        return f"&{name}"

    def _node(self, use: Use, node: Type, name: str, role: str, container: Type | None) -> str:
        if role == HEAD:
            return "self"
        maker = self._node_maker(node)
        if role == DETACHED and maker is not None:
            arguments = ", ".join(self._plain(parameter, use) for parameter in maker.parameters)
            use.before += [f"{node} *{name} = {maker.name}({arguments});", f"if (!{name}) __builtin_exit(0);"]
            self._may_free(use, name)
            return name
        first = "self" if node is container else f"self->{self.interface.entries(container or node, node)[0]}"
        links = [link for link in links_of(node) if not re.search("prev|parent", link, re.IGNORECASE)]
        step = (
            "".join(f"{_EITHER} ? {name}->{link} : " for link in links[:-1])
            + f"{name}->{(links or links_of(node))[-1]}"
        )
        use.before += [
            f"{node} *{name} = {first};",
            f"while ({name} && {_EITHER}) {name} = {step};",
            f"__VERIFIER_assume({name} != 0);",
        ]
        return name

    def _plain(self, parameter: Register, use: Use) -> str:
        type = parameter.type
        if is_callback(type):
            return self._callback(type)
        if _is_opaque(type):
            self.assumptions.add("a `void *` from the client is opaque")
            return "__VERIFIER_nondet_pointer()"
        if type.kind == INTEGER:
            return f"__VERIFIER_nondet_{'bool' if type is BOOL else 'int' if type.size <= 4 else 'long'}()"
        if type.target is not None and type.target.kind == INTEGER and type.target.size == 1:
            use.is_sampled = True
            return f'(void *)({_EITHER} ? "ab" : {_EITHER} ? "a" : "")'
        raise Unusable(f"no client can come by its parameter `{parameter.name}`, a `{type}`")

    def _callback(self, type: Type) -> str:
        self.assumptions.add("a callback returns any value and leaves the container alone")
        result = (type.target or type).target or type
        kind = (
            "action"
            if result.kind == VOID
            else "truth"
            if result is BOOL
            else "number"
            if result.size <= 4
            else "word"
        )
        return f"(void *)client_{kind}"

    # The text

    def text(self, settled: bool) -> str:
        """If `settled`, the switches are replaced by their present values."""
        lines = [_PRELUDE]
        if not settled:
            lines += [
                f"int {SWITCH}on_{use.number}(void), {SWITCH}owns_{use.number}(void);" for use in self.uses
            ]
        lines += [f"static {c} *{self._any(c)[:-2]}(void);" for c in self.interface.containers]
        for number, container in enumerate(self.interface.containers):
            ending = self._ending(container, "self", Use(-1, None, {}, None))
            lines += [f"static void end_{number}({container} *self) {{", *ending, "}"]
        for container in self.interface.containers:
            lines += [f"static {container} *{self._any(container)[:-2]}(void) {{", f"{container} *self = 0;"]
            if container not in self.interface.heads:
                lines += [*self._cases(self._starts[container], settled)]
            lines += [
                f"while ({_EITHER}) {{",
                *self._cases(self._steps[container], settled),
                "}",
                "return self;",
                "}",
            ]
        lines += ["int main(void) {", *self._cases(self._endings, settled), "return 0;", "}"]
        text = _indented(lines)
        return (
            re.sub(rf"{SWITCH}owns_(\d+)\(\)", lambda m: str(int(self.uses[int(m[1])].owns)), text)
            if settled
            else text
        )

    def _cases(self, uses: list[Use], settled: bool) -> list[str]:
        lines: list[str] = []
        for use in uses:
            if use.is_on or not settled:
                condition = _EITHER if settled else f"{SWITCH}on_{use.number}()"
                loop = [f"while ({_EITHER}) {{", *self._cases(use.inner, settled), "}"] if use.inner else []
                lines += [f"{'} else ' * bool(lines)}if ({condition}) {{", *use.before, *loop, *use.after]
        return [*lines, f"{'} else ' * bool(lines)}__VERIFIER_assume(0);"]


def _shared_start(one: str, other: str) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


def _indented(lines: list[str]) -> str:
    depth, text = 0, []
    for line in lines:
        depth -= line.startswith("}")
        text.append("    " * depth + line)
        depth += line.endswith("{")
    return "\n".join(text) + "\n"


def _is_opaque(type: Type) -> bool:
    return type.kind == POINTER and type.target is not None and type.target.kind == VOID


def _is_status(function: Function) -> bool:
    """An enumeration reads as `unsigned int`, and its first value is success."""
    return function.result.name == "unsigned int"


def _is_result_space(type: Type) -> bool:
    target = type.target
    if type.kind != POINTER or target is None or is_callback(target):
        return False
    return target.kind == POINTER or (target.kind == INTEGER and target.size > 1)
