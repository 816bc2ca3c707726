"""Lowers the names that the linker resolves, and calls: of the user's function, a built-in, or a model."""

from __future__ import annotations

from heapwright.forms.commands import Assign, Fail, Input, Load, Stop, Unmodelled
from heapwright.forms.expressions import ORDER, Choice, Constant, Expression, FunctionAddress
from heapwright.forms.types import INT, NOTHING, VOID, Type
from heapwright.frontends.builder import Label
from heapwright.frontends.c import agreement, attributes, clang, formats, library, primitives, printed, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.invocation import Invocation
from heapwright.frontends.c.places import NO_VALUE, Place
from heapwright.frontends.c.resolution import Resolved
from heapwright.frontends.c.symbols import Definition, is_constant, name_of
from heapwright.frontends.c.tree import Node

_BUILT_IN = ("__builtin_", "__sync_", "__atomic_", "__c11_atomic_")


class CallLowering(Invocation):
    def finish(self) -> None:
        super().finish()
        members = (index for group in self.groups for operand in group.operands for index in operand.members)
        only_read = all(isinstance(self.function.code[index], Load | Assign | Input) for index in members)
        if not only_read and not self.function.is_model:  # No model depends on an order.
            self.linker.groups[self.function] = self.groups

    def _refuse_name(self, reason: str, node: Node) -> Expression:
        self.end(Unmodelled(reason), self.at(node))
        return NO_VALUE

    def _absent(self, found: Resolved) -> Constant:
        self.linker.assume(f"no file beyond those given defines the weak symbol `{found.name}`")
        return Constant(0, self.types.pointer_to(NOTHING))

    # Variables

    def global_place(self, node: Node) -> Place:
        """The object that a name with linkage stands for."""
        declaration = clang.referenced(node.cursor)
        declared, found = self.types.of(declaration), self.linker.variable_definition(self.unit, declaration)
        if found.problem:
            return Place(declared, self._refuse_name(found.problem, node))
        if found.definition is None:
            if found.is_weak:
                return Place(declared, self._absent(found))
            reason = f"`{found.name}` is not defined; pass the file that defines it"
            return Place(declared, self._refuse_name(reason, node))
        variable = self.linker.variable(found.definition)
        defined = variable.type.target or NOTHING
        is_model = self.linker.models.owns(found.definition.unit)
        where = "the C library" if is_model else found.definition.unit.path
        if is_constant(declaration) and not variable.is_constant and not is_model:
            self.doubt(f"`{node.name}` is declared `const`, but is not so in {where}", self.at(node))
        if not agreement.same_object(declared, defined):
            self.doubt(
                f"`{node.name}` is declared as `{declared}`, but is `{defined}` in {where}", self.at(node)
            )
        elif not declared.size and declared.kind != VOID:
            return Place(defined, variable)
        return Place(declared, variable)

    # Functions

    def _resolve(self, declaration: Cursor) -> Resolved:
        found = self.linker.resolver.resolve(self.unit, declaration)
        if found.definition is None and found.name.startswith("__builtin_"):
            name = found.name.removeprefix("__builtin_")
            own = self.linker.resolver.exported(name) if not self.function.is_model else found
            return own if own.definition is not None else found._replace(name=name)
        return found

    def _address(self, declaration: Cursor, node: Node, is_called: bool = True) -> Expression:
        """A function has one address as a value, though its callers may each have their copy of it."""
        found = self._resolve(declaration)
        if found.problem:
            return self._refuse_name(found.problem, node)
        target = self.linker.target(self.unit, declaration, found)
        if target is None:
            return self._absent(found)
        address = self.linker.address(*target, self.checks_overflow and is_called)
        if not self.function.is_model:
            self.linker.declarations[address.name][declaration.declaration] = Definition(
                self.unit, declaration
            )
        return address

    def function_address(self, node: Node) -> Expression:
        """Calls through it are not checked against the definition, so the declaration is."""
        declaration = clang.referenced(node.cursor)
        address, declared = self._address(declaration, node, False), self.types.of(declaration)
        given = self.types.parameters(declared)
        self._check_agreement(declaration, address, [Expression(type) for type in given], given, node)
        return address

    def cleanup_function(self, variable: Node) -> Expression | None:
        """What is called with the variable's address when its scope ends."""
        name = attributes.cleanup_of(variable.cursor)
        if not name:
            return None
        declarations = self.linker.resolver.symbols(self.unit).declarations.get(name)
        if not declarations:
            return self.unmodelled(f"the cleanup function `{name}`, which is declared in a block,", variable)
        return self._address(declarations[-1], variable)

    def _check_agreement(
        self, declaration: Cursor, target: Expression, values: list[Expression], given: list[Type], node: Node
    ) -> None:
        declared, defined = self.types.of(declaration), target.type.target or NOTHING
        if not isinstance(target, FunctionAddress) or self.function.is_model:
            return
        if how := agreement.call_disagreement(self.types, declared, defined, given, values):
            self._refuse_name(f"`{name_of(declaration)}` {how}", node)

    # Calls

    def call(self, node: Node) -> Expression:
        callee, *arguments = node.children
        named = callee.core()
        if named.kind != tree.NAME or clang.referenced(named.cursor).kind != tree.FUNCTION_DECLARATION:
            target, *values = self.arguments(arguments, lambda: self.value(callee))
            return self.invoke(target, values, self.type_of(node), node)
        declaration = clang.referenced(named.cursor)
        found = self._resolve(declaration)
        if named.name in self.linker.rules.error_functions:
            self.end(Fail("assertion", f"`{named.name}` is called"), self.at(node))
            return NO_VALUE
        is_undefined = found.definition is None and not found.problem
        if is_undefined and (result := self._built_in(named.name, found.name, node, arguments)) is not None:
            return result
        if self.linker.options.assume_externals and self._is_external(declaration, found):
            return self._assumed_call(declaration, found.name, node)
        if (
            found.definition
            and not self.function.is_model
            and printed.BUILT_IN in printed.kinds_on(declaration)
        ):
            self.linker.assume(f"calls of `{named.name}` reach the program's own, as with -fno-builtin")
        values = self.arguments(arguments)
        target = self._address(declaration, named)
        self._check_agreement(declaration, target, values, list(map(self.type_of, arguments)), node)
        if found.inline is not None and isinstance(target, FunctionAddress):
            target = self._either(
                target, self.linker.address(named.name, found.inline, self.checks_overflow), node
            )
        return self.invoke(target, values, self.type_of(node), node)

    def _is_external(self, declaration: Cursor, found: Resolved) -> bool:
        """Whether it has no body, model or contract."""
        declared = Definition(self.unit, declaration)
        is_known = found.problem or found.definition or self.linker.contracts_of(declared.name, declared)
        return not (is_known or found.is_weak or self.linker.model(found.name))

    def _assumed_call(self, declaration: Cursor, name: str, node: Node) -> Expression:
        from heapwright.frontends.c import externals

        result = externals.lower_call(self, name, node, node.children[1:])
        if self.linker.resolver.symbols(self.unit).is_noreturn(declaration):
            self.end(Stop("abort"), self.at(node))
        return result

    def _built_in(self, written: str, name: str, node: Node, arguments: list[Node]) -> Expression | None:
        """A call that is no call in the heap program. `name` is the function of the library that it means."""
        spelt = written if written.startswith("__builtin_") else name
        result = primitives.lower(self, spelt, node, arguments)
        if result is None and _may_be_built_in(spelt):
            from heapwright.frontends.c import builtins

            result = builtins.lower(self, spelt, node, arguments)
        if result is None:
            result = formats.lower(self, name, node, arguments) or library.lower(self, name, node, arguments)
            expected = self.type_of(node)
            is_cut = result is not None and result.type.size > max(expected.size, INT.size)
            if is_cut and expected.kind != VOID and not self.function.is_model:
                return self._refuse_name(
                    f"`{name}` is declared to return `{expected}`, which is too narrow", node
                )
        if result is None and written.startswith(_BUILT_IN) and self.linker.model(name) is None:
            return self.unmodelled(f"the built-in `{written}`", node)
        return result

    def _either(self, external: FunctionAddress, inline: FunctionAddress, node: Node) -> Expression:
        """C leaves open whether a call uses the inline definition or the external one."""
        pointer, inlined, called, done = self.temporary(external.type), Label(), Label(), Label()
        self.branch(Choice(ORDER), inlined, called, self.at(node))
        for label, address in ((called, external), (inlined, inline)):
            self.place(label)
            self.assign(pointer, address, self.at(node))
            self.jump(done)
        self.place(done)
        return pointer


def _may_be_built_in(name: str) -> bool:
    is_ours = name.startswith(("__VERIFIER", "__heapwright"))
    return name.startswith(("__", "creal", "cimag", "conj")) and not is_ours
