"""Gives each parameter of a public function its role, from what the code does with it."""

from __future__ import annotations

from heapwright.clients.callbacks import Callbacks
from heapwright.clients.interface import (
    STREAM,
    Interface,
    freed_fields,
    is_bytes,
    is_callback,
    links_of,
    mask_of_fields,
)
from heapwright.clients.roles import (
    Begun,
    Buffer,
    Content,
    End,
    Held,
    Number,
    Operation,
    Payload,
    Record,
    Rest,
    Role,
    Text,
    Texts,
    Unusable,
    members,
)
from heapwright.clients.usage import (
    ACCESSES,
    BOUNDS,
    ELEMENT,
    RETURNED,
    Does,
    Extent,
    Origin,
    Use,
    field_of,
    mask_of,
    merged,
)
from heapwright.forms.commands import LONGEST_INPUT
from heapwright.forms.program import Function
from heapwright.forms.types import ARRAY, INTEGER, NOTHING, POINTER, VOID, Type

_LIST = "struct __va_list_tag"
_LARGEST_RECORD = 48


class Guessed(Unusable):
    """It takes a linked structure that no function builds, whose shape is only a guess."""


class Assignment:
    """The roles of one function."""

    def __init__(self, interface: Interface, callbacks: Callbacks, function: Function) -> None:
        self._interface, self._callbacks, self._function = interface, callbacks, function
        self._habits = interface.habits
        self._summary = interface.habits.summary(function)
        self._obstacle, self._single = "", set[Origin]()  # the counts of arrays that get one element at most
        self._numbers = {origin: use for origin, use in self._summary.uses.items() if origin.is_number}
        self._numbers |= {
            Origin(index, (), True): self._summary.use(index, is_number=True)
            for index, parameter in enumerate(function.parameters)
            if parameter.type.kind != POINTER
        }
        self._origins: dict[Role, Origin] = {}
        self._ends: dict[int, int] = {}
        roles = [
            Rest(parameter.type, False)
            if function.is_variadic and parameter is function.parameters[-1]
            else self._role(parameter.type, Origin(index))
            for index, parameter in enumerate(function.parameters)
        ]
        operation = self.operation = Operation(function, roles)
        operation.result, operation.obstacle = interface.results[function], self._obstacle
        operation.content = Content(NOTHING) if function.name in interface.file_readers else None
        uses = [use for origin, use in self._summary.uses.items() if not origin.is_number]
        operation.writes = (
            bool(self._summary.changes) or self._summary.frees or any(u.written for u in uses if u.structs)
        )
        operation.writes |= any(
            Does.WRITES in self._use(self._origins[role]).does for role in operation.held()
        )
        operation.restructures = operation.writes and not self._sets_only_numbers()
        self._limit_extents(operation)
        for role in operation.held():
            self._relate(role, operation)
        for role in operation.held():
            role.containers = [other for other in role.containers if not other.is_linked]

    def _sets_only_numbers(self) -> bool:
        """Each a field of a struct, by which no array is bounded."""
        summary = self._summary
        for origin, use in summary.uses.items():
            if not origin.is_number and (use.written or Does.WRITES in use.does):
                if not use.structs or Does.INDEXES in use.does:
                    return False
                for struct in use.structs:
                    fields = [f for f in struct.scalars() if use.written & mask_of(f.offset, f.type.size)]
                    slots = [field_of(struct, field.offset, True) for field in fields]
                    if any(field.type.kind == POINTER for field in fields) or any(
                        self._habits.field(slot).does & BOUNDS for slot in slots
                    ):
                        return False
        is_in_structs = all(isinstance(each, Type) for each in summary.changes)
        return is_in_structs and not summary.allocates and not summary.frees

    def _use(self, origin: Origin) -> Use:
        return self._summary.uses.get(origin) or Use()

    def _role(self, type: Type, origin: Origin, slot: Origin | None = None) -> Role:
        """`slot` is the field that holds the value, if one does."""
        if type.kind != POINTER:
            origin = origin._replace(is_number=True)
            does = self._use(origin).does | self._habits.later(self._use(origin)).does
            is_limited = Does.SIZES in does and type.kind == INTEGER
            return Number(
                type, origin, type.lowest, min(type.highest, LONGEST_INPUT) if is_limited else type.highest
            )
        use = self._use(origin)
        if is_callback(type):
            returned = self._use(origin._replace(path=(*origin.path, RETURNED)))
            role: Role = self._callbacks.role(type, slot or origin, use, returned)
        else:
            role = self._pointer(type, origin, use)
        is_tested = Does.TESTS in use.does or (Does.DELEGATES in use.does and Does.TRUSTS not in use.does)
        is_rest = isinstance(role, Held) and self._function.result is type and self._summary.allocates
        is_plain = is_rest or not isinstance(role, Held | Begun)
        if Does.TRUSTS not in use.does and Does.KEEPS in use.does and is_plain:
            is_tested |= any(Does.TESTS in self._habits.field(each).does for each in use.flows)
        role.is_optional, self._origins[role] = is_tested and not isinstance(role, Payload), origin
        return role

    def _pointer(self, type: Type, origin: Origin, own: Use) -> Role:
        interface, content = self._interface, type.target or NOTHING
        use = merged([own, self._habits.later(own)])
        is_constant = (
            not origin.path and isinstance(origin.root, int) and self._function.read_only >> origin.root & 1
        )
        is_given_up = Does.FREES in own.does or (Does.FREES in use.does and not is_constant)
        if is_constant and Does.WRITES not in own.does:
            use.does &= ~Does.WRITES
        if content.name == _LIST:
            return Rest(type, True)
        if content.name == STREAM:
            stream = interface.stream(type)
            stream.is_compared = bool(own.compared)
            return stream
        if not origin.path and (self._function, origin.root) in interface.beginners:
            is_on_heap = interface.is_ever_freed(content) or content.reaches(content)
            return Begun(type, content, is_given_up=is_on_heap)
        if is_bytes(type):
            casts = [struct for struct in own.structs if struct in interface.objects]
            if interface.has_header(own) and content in interface.objects:
                return Held(type, content)
            if len(casts) == 1 and own.read:
                return Held(type, casts[0])
        extent = self._extent(own, origin)
        is_array = extent is not None and Does.INDEXES in own.does and content not in interface.allocated
        is_array = is_array and content.is_aggregate and not content.reaches_itself()
        if content in interface.objects and not is_bytes(type) and not is_array:
            return Held(type, content)
        if isinstance(origin.root, int) and origin.root in self._ends and not origin.path:
            return End(type, self._ends[origin.root])
        role = (
            self._bytes(type, origin, own, use, extent)
            if is_bytes(type)
            else self._typed(type, origin, own, use, extent)
        )
        if isinstance(role, Text | Buffer | Record | Texts):
            role.is_given_up = is_given_up
        return role

    def _extent(self, use: Use, origin: Origin) -> Extent | None:
        """The size of a range says more than a test does, and a parameter more than a field."""
        found = [
            extent
            for extent in self._habits.extents(use, self._numbers)
            if not any(
                each.root == origin.root and len(each.path) > len(origin.path) for each in extent.numbers
            )
            and all(self._is_readable(each) for each in extent.numbers)
        ]
        return min(found, key=_rank, default=None)

    def _is_readable(self, origin: Origin) -> bool:
        assert isinstance(origin.root, int)
        type = self._function.parameters[origin.root].type
        for offset in origin.path:
            fields = members(type.target) if type.target is not None else []
            type = next((field.type for field in fields if field.offset == offset), NOTHING)
        return type.kind == INTEGER

    def _stated_room(self, origin: Origin) -> Extent | None:
        """Of an output: the next number, if the code checks it by `<` or `>`, or limits anything by it."""
        parameters = self._function.parameters
        after = origin.root + 1 if isinstance(origin.root, int) and not origin.path else len(parameters)
        if (
            after >= len(parameters)
            or parameters[after].type.kind != INTEGER
            or parameters[after].type.size < 4
        ):
            return None
        number = Origin(after, (), True)
        later = merged(map(self._habits.field, self._habits.downstream(self._use(number)))).does
        is_mask = Does.KEEPS in self._use(origin).does and Does.INDEXES in later
        is_limit = is_mask or Does.LIMITS in self._use(number).does | later
        return Extent(frozenset({number}), 1, False, False) if is_limit else None

    def _has_end(self, origin: Origin, use: Use) -> bool:
        parameters = self._function.parameters
        for other in (
            sorted(use.compared, key=repr) if not origin.path and isinstance(origin.root, int) else ()
        ):
            if (
                isinstance(other.root, int)
                and isinstance(origin.root, int)
                and not other.path
                and other.root > origin.root
            ):
                is_alike = parameters[other.root].type is parameters[origin.root].type
                if is_alike and not self._use(other).read and Does.INDEXES in use.does:
                    self._ends[other.root] = origin.root
                    return True
        return False

    def _bytes(self, type: Type, origin: Origin, own: Use, use: Use, extent: Extent | None) -> Role:
        is_written, is_void = Does.WRITES in use.does, (type.target or type).kind == VOID
        extent = extent or (self._stated_room(origin) if is_written and Does.INDEXES in use.does else None)
        if Does.MEASURES in use.does:
            is_room = extent and (is_written or extent.is_stated) and not any(n.path for n in extent.numbers)
            return Text(type, is_written, extent if is_room else None)
        if self._has_end(origin, use):
            return Buffer(type, None, 0, is_written)
        if extent is not None:
            return Buffer(type, extent, 0, is_written)
        if len(use.structs) == 1:
            return self._record(type, origin, own, next(iter(use.structs)))
        if Does.INDEXES in use.does and Does.READS in use.does:
            return Text(type, is_written)
        if use.size > 1 or (use.size and (is_void or not use.read)) or Does.INDEXES in use.does:
            is_short_text = not is_void and not is_written and Does.TESTS & use.does and use.size <= 8
            return Text(type, False) if is_short_text else Buffer(type, None, max(use.size, 1), is_written)
        if is_void:
            return Buffer(type, None, 1) if Does.FREES in own.does else Payload(type)
        return Text(type, is_written)

    def _typed(self, type: Type, origin: Origin, own: Use, use: Use, extent: Extent | None) -> Role:
        content = type.target or NOTHING
        if not content.size or (content.is_aggregate and not use.does & (ACCESSES | Does.FREES)):
            return Payload(type)
        has_end = self._has_end(origin, use)
        if extent is None and not has_end and use.size <= content.size:
            is_list = Does.INDEXES in use.does and is_bytes(content) and Does.READS in use.does
            return Texts(type, None) if is_list else self._record(type, origin, own, content)
        elements = self._use(origin._replace(path=(*origin.path, ELEMENT)))
        if elements.does & (ACCESSES | Does.FREES) and any(
            each.type.kind == POINTER for each in members(content)
        ):
            count = next(iter(extent.numbers)) if extent and len(extent.numbers) == 1 else None
            is_plain = (
                not elements.does & (Does.WRITES | Does.FREES | Does.PRECEDES) and Does.WRITES not in use.does
            )
            if count is not None and is_bytes(content) and is_plain:
                return Texts(type, count)
            return self._first_element(type, origin, own, elements, count)
        if extent is not None and not extent.is_stated:
            extent = extent._replace(scale=max(extent.scale, content.size))
        return Buffer(
            type, None if has_end else extent, 0 if extent or has_end else use.size, Does.WRITES in use.does
        )

    def _first_element(
        self, type: Type, origin: Origin, own: Use, elements: Use, count: Origin | None
    ) -> Role:
        content = type.target or NOTHING
        self._obstacle = f"only clients with one element are built for an array of `{content}`"
        if count is None or count.path:
            raise Unusable(f"no client is built for an array of `{content}`")
        self._single.add(count)
        for field in members(content):
            use = elements if not field.name else self._habits.field(field_of(content, field.offset))
            self._summary.uses.setdefault(origin._replace(path=(*origin.path, field.offset)), use)
        return self._record(type, origin, own, content)

    def _record(self, type: Type, origin: Origin, use: Use, content: Type) -> Role:
        whole = merged([use, self._habits.later(use)])
        is_node = content.is_aggregate and content.kind != ARRAY and content.reaches(content)
        if is_node and any(whole.read & mask_of(link.offset, 1) for link in links_of(content)):
            raise Guessed
        fields = [field for field in members(content) if whole.read & mask_of(field.offset, field.type.size)]
        fields = members(content) if Does.INDEXES in whole.does and Does.READS in whole.does else fields
        if len(fields) > _LARGEST_RECORD or len(origin.path) > 1:
            fields = [field for field in fields if field.type.kind == POINTER]
            if fields and len(origin.path) > 1:
                raise Unusable(f"no client is built for a `{content}` that lies so deep")
        record, taken = Record(type, content, []), 0
        for field in sorted(fields, key=lambda field: (field.type.kind != POINTER, -field.type.size)):
            mask = mask_of(field.offset, field.type.size)
            if not taken & mask and not field.is_bit_field:
                inner, slot = (
                    origin._replace(path=(*origin.path, field.offset)),
                    field_of(content, field.offset),
                )
                if field.type.kind == POINTER and not use.read & mask:
                    self._summary.uses.setdefault(inner, self._habits.field(slot))
                record.fields.append((field, self._role(field.type, inner, slot if field.name else None)))
            elif (
                field.type.kind == POINTER
                and self._use(origin._replace(path=(field.offset,))).does & ACCESSES
            ):
                raise Unusable(f"no client is built for the union in `{content}`")
            taken |= mask
        for field in members(content) if use.written and len(members(content)) <= _LARGEST_RECORD else []:
            if field.type.kind == POINTER and use.written & mask_of(field.offset, 1):
                record.outputs.append(field)
        for field, role in record.fields:
            if isinstance(role, Held) and field in record.outputs:
                role.is_replaced = True
        return record

    def _limit_extents(self, operation: Operation) -> None:
        """No buffer has a negative size, but code that tests for one is given it."""
        numbers = operation.numbers()
        for origin in self._single:
            numbers[origin].low, numbers[origin].high = 0, 1
        for role in operation.all_roles():
            extent = role.extent if isinstance(role, Buffer | Text) else None
            counts = (
                [role.count] if isinstance(role, Texts) and role.count else extent.numbers if extent else ()
            )
            for origin in counts:
                if number := numbers.get(origin):
                    is_tested = bool(self._use(origin).does & (Does.TESTS | Does.DELEGATES))
                    number.low, number.high = number.low if is_tested else 0, min(number.high, LONGEST_INPUT)

    def _relate(self, role: Held, operation: Operation) -> None:
        origin, content = self._origins[role], role.content
        use = self._use(origin)
        links = links_of(content) if content.is_aggregate else []
        loaded = [(link, self._use(origin._replace(path=(*origin.path, link.offset)))) for link in links]
        loaded = [(link, each) for link, each in loaded if use.read & mask_of(link.offset, 1)]
        is_unlinked = any(each.does & (Does.WRITES | Does.KEEPS) for _, each in loaded)
        is_constant = (
            not origin.path and isinstance(origin.root, int) and self._function.read_only >> origin.root & 1
        )
        for other in [other for other in operation.held() if other is not role]:
            root = self._origins[other].root
            if other.content is not content:
                is_own = content in self._interface.allocated and not links
                is_related = other.content.reaches(content) or content.reaches(other.content)
                role.containers += [other] * (is_related or not is_own)
            elif any(each.root == root and len(each.path) > len(origin.path) for each in use.compared):
                role.containers.append(other)
            elif self._origins[other] in use.compared:
                role.twins.append(other)
        inside = [
            each for each in role.containers if each.content is content or each.content.reaches(content)
        ]
        is_alone = len(operation.held()) == 1 and any(Does.WRITES in each.does for _, each in loaded)
        role.is_constant, role.is_freed = bool(is_constant), Does.FREES in use.does
        role.is_member = is_unlinked and (bool(inside) or (is_alone and self._is_held_by_other(content)))
        is_owned = bool(use.written & mask_of_fields(links)) or Does.FREES in self._habits.later(use).does
        begun = [each for each in operation.roles if isinstance(each, Begun)]
        is_kept = (
            Does.KEEPS in use.does
            and not is_constant
            and not (begun and Does.FREES not in self._habits.later(use).does)
        )
        role.is_linked = is_kept and is_owned and not role.is_member
        pointers = [field for field in members(content) if field.type.kind == POINTER]
        role.is_ended = not use.written & mask_of_fields(pointers) and self._interface.may_end(
            content, freed_fields(self._summary, origin)
        )
        role.is_replaced |= (
            role.is_optional
            and operation.writes
            and operation.result is content
            and len(operation.held()) == 1
        )

    def _is_held_by_other(self, node: Type) -> bool:
        holders = (other for other in self._interface.objects if other is not node and other.reaches(node))
        return any(not node.reaches(other) or other in self._interface.allocated for other in holders)


def _rank(extent: Extent) -> tuple[object, ...]:
    depth = max(len(origin.path) for origin in extent.numbers)
    roots = sorted(origin.root for origin in extent.numbers if isinstance(origin.root, int))
    return (
        not extent.is_stated,
        len(extent.numbers) > 1 and not extent.is_product,
        depth,
        extent.scale,
        roots,
    )
