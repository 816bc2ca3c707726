"""Lowers `=`, whose two sides C lets a compiler evaluate in either order."""

from __future__ import annotations

from heapwright.forms.commands import Unmodelled
from heapwright.forms.expressions import Expression, Register
from heapwright.forms.types import BOOL, INT
from heapwright.frontends.builder import Label, binary
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.expressions import PLACES, ExpressionLowering
from heapwright.frontends.c.places import Place
from heapwright.frontends.c.tree import Node


class AssignmentLowering(ExpressionLowering):
    def assignment(self, node: Node) -> Expression:
        target, source = node.children
        call = self._plain_call(source)
        places: list[Place] = []
        if call is None or target.bare().kind == tree.NAME:
            value = self.value(source)
        else:
            # GCC finds the target before it makes the call, and Clang after. Neither may be at fault.
            value = self.call(call, lambda: places.append(self.place_of(target)))
            value = self.converted(value, self.type_of(source), source)
            if places and not target.has_effect and self._address_is_loaded(target):
                self._check_unmoved(places[0], target)
        place = places[0] if places else self.place_of(target)
        return self.write(place, value, node if place.is_register else target)

    def _plain_call(self, node: Node) -> Node | None:
        """The call whose result this is, with no change of its bits."""
        node, type = node.bare(), self.type_of(node)
        while node.kind == tree.CAST or (node.kind == tree.UNEXPOSED and len(node.children) == 1):
            node = node.children[-1].bare()
            inner = self.type_of(node)
            if inner.kind != type.kind or inner.size != type.size or (inner is BOOL) != (type is BOOL):
                return None
        return node if node.kind == tree.CALL else None

    def _address_is_loaded(self, node: Node) -> bool:
        """Whether a callee could change which object this is."""
        return any(self._reads_memory(part) for part in node.bare().children if part.is_expression)

    def _reads_memory(self, node: Node) -> bool:
        node = node.bare()
        if node.kind == tree.NAME:
            declaration = clang.referenced(node.cursor)
            variable = self.variables.get(declaration.declaration)
            is_register = isinstance(variable, Register) and not variable.in_memory
            return not (
                is_register or declaration.kind == tree.ENUMERATOR or self.types.of(node.cursor).is_aggregate
            )
        is_access = node.kind in PLACES or (node.kind == tree.UNARY and node.operator == "*")
        return (is_access and not self.types.of(node.cursor).is_aggregate) or self._address_is_loaded(node)

    def _check_unmoved(self, place: Place, node: Node) -> None:
        has_moved = binary("!=", self.address(place), self.address(self.place_of(node)), INT)
        reason = "the call changes what is assigned to, and C leaves open which of the two is meant"
        moved, fine = Label(), Label()
        self.branch(has_moved, moved, fine, self.at(node))
        self.place(moved)
        self.write(place, self.read(place, node), node)  # GCC's may be a fault outright.
        self.end(Unmodelled(reason), self.at(node))
        self.place(fine)
