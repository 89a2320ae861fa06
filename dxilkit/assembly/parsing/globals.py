"""Global variables, aliases and functions. Each has a head, read before any value, and a rest that may use values."""

from collections.abc import Callable

from dxilkit.assembly.keywords import ADDRESS_QUALIFIERS
from dxilkit.assembly.parsing.body import BodyReader
from dxilkit.assembly.parsing.readers import Readers
from dxilkit.assembly.parsing.scope import Scope
from dxilkit.assembly.parsing.tokens import is_name, name_of, shorten
from dxilkit.ir import types
from dxilkit.ir.attributes import Attribute, AttributeSet
from dxilkit.ir.module import Alias, Comdat, Function, GlobalValue, GlobalVariable
from dxilkit.ir.types import FunctionType, PointerType, Type

ReadRest = Callable[[], None]

_LINKAGES = (
    "external", "private", "internal", "weak", "weak_odr", "linkonce", "linkonce_odr", "available_externally",
    "appending", "common", "extern_weak",
)  # fmt: skip
_MODERN_QUALIFIERS = ("dso_local", "dso_preemptable", "local_unnamed_addr")
_QUALIFIERS = frozenset(
    ("default", "hidden", "protected", "dllimport", "dllexport", "thread_local", "unnamed_addr", *_MODERN_QUALIFIERS)
)
_THREAD_LOCAL_MODES = ("localdynamic", "initialexec", "localexec")
_SELECTIONS = ("any", "exactmatch", "largest", "noduplicates", "nodeduplicate", "samesize")


class GlobalReader:
    def __init__(self, readers: Readers) -> None:
        self._readers = readers
        self._state = readers.state
        self._cursor = readers.cursor
        self._comdats: dict[str, Comdat] = {}
        self._scopes: dict[Function, Scope] = {}

    def comdat_definition(self) -> None:
        cursor = self._cursor
        name = name_of(cursor.key(cursor.take()))
        cursor.expect("=")
        cursor.expect("comdat")
        self._comdats[name] = Comdat(name, cursor.one_of(_SELECTIONS, "a comdat's selection kind"))

    def variable_head(self) -> ReadRest:
        cursor, state = self._cursor, self._state
        at, key = cursor.position, cursor.key(cursor.take())
        cursor.expect("=")
        linkage, qualifiers = self._linkage(), self._qualifiers()
        if cursor.accept("alias"):
            return self._alias_head(key, at, linkage, qualifiers)
        space = self._readers.types.address_space()
        is_external = cursor.accept("externally_initialized")
        is_constant = cursor.one_of(("global", "constant"), "'global' or 'constant'") == "constant"
        value_type = self._readers.types.read_sized("a global variable")
        variable = GlobalVariable(name_of(key), state.pointer_to(value_type, space), value_type, is_constant)
        variable.is_externally_initialized = is_external
        self._register(key, variable, at, linkage, qualifiers)
        state.module.globals.append(variable)
        return lambda: self._variable_rest(variable, has_initializer=linkage not in ("external", "extern_weak"))

    def function_head(self) -> ReadRest:
        cursor, readers = self._cursor, self._readers
        start, is_declaration = cursor.position, cursor.take() == "declare"
        while readers.metadata.at_attachment():
            cursor.position += 2
        linkage, qualifiers = self._linkage(), self._qualifiers()
        convention, result = readers.attributes.calling_convention(), readers.attributes.of_value()
        returns = readers.types.read()
        if not is_name(cursor.peek(), "@"):
            raise cursor.unexpected("the function's name, such as @main")
        at, key = cursor.position, cursor.key(cursor.take())
        signature, of_parameters, keys = self._parameters(returns)
        qualifiers += self._qualifiers(ADDRESS_QUALIFIERS)
        function = Function(name_of(key), signature, self._state.pointer_to(signature, readers.types.address_space()))
        written = readers.attributes.of_function()
        function.alignment = next((int(each.value or 0) for each in written if _is_alignment(each)), 0)
        kept = tuple(each for each in written if not _is_alignment(each))
        function.attributes = readers.attributes.as_list(kept, result, of_parameters)
        function.is_declaration, function.calling_convention = is_declaration, convention
        self._register(key, function, at, linkage, qualifiers)
        function.origin = cursor.place(start)
        self._state.module.functions.append(function)
        return lambda: self._function_rest(function, start, keys)

    def finish(self) -> None:
        self._state.module.comdats = list(self._comdats.values())
        for address, key, at in self._readers.constants.block_addresses:
            scope = self._scopes.get(address.function) if isinstance(address.function, Function) else None
            if block := scope and scope.block(key):
                address.block = block
            else:
                self._state.fault(f"blockaddress names {shorten(key)}, which is no block of that function", at=at)

    def _register(self, key: str, value: GlobalValue, at: int, linkage: str, qualifiers: tuple[str, ...]) -> None:
        value.linkage, value.qualifiers = linkage or "external", qualifiers
        value.origin = self._cursor.place(at)
        self._state.register(key, value, at)

    def _linkage(self) -> str:
        return self._cursor.take() if self._cursor.peek() in _LINKAGES else ""

    def _qualifiers(self, allowed: frozenset[str] | tuple[str, ...] = _QUALIFIERS) -> tuple[str, ...]:
        cursor = self._cursor
        found = []
        while cursor.peek() in allowed:
            word = cursor.take()
            if word in _MODERN_QUALIFIERS:
                self._state.modern(word)
            if word == "thread_local" and cursor.peek() == "(":
                word += f"({cursor.parenthesized(lambda: cursor.one_of(_THREAD_LOCAL_MODES, 'a thread-local mode'))})"
            if word != "default":
                found.append(word)
        return tuple(found)

    def _alias_head(self, key: str, at: int, linkage: str, qualifiers: tuple[str, ...]) -> ReadRest:
        cursor, start = self._cursor, self._cursor.position
        if cursor.peek() in ("bitcast", "getelementptr", "addrspacecast", "inttoptr"):
            # Its type is that of the expression, which can be read only after every head.
            type_: Type = types.pointer(types.I8)
        else:
            type_ = self._readers.types.read()
            if cursor.accept(","):
                self._state.modern("a value type on an alias")
                type_, start = types.pointer(type_), cursor.position
        if not isinstance(type_, PointerType):
            raise cursor.error(f"an alias must have a pointer type, not {shorten(type_)}", at=start)
        alias = Alias(name_of(key), type_, type_.pointee or types.I8)
        self._register(key, alias, at, linkage, qualifiers)
        self._state.module.aliases.append(alias)
        cursor.position = start
        return lambda: self._alias_rest(alias)

    def _alias_rest(self, alias: Alias) -> None:
        constants = self._readers.constants
        is_bare = self._cursor.peek() in ("bitcast", "getelementptr", "addrspacecast", "inttoptr")
        alias.aliasee = constants.expression() if is_bare else constants.read_typed()
        if isinstance(alias.aliasee.type, PointerType):
            alias.type = alias.aliasee.type
            alias.value_type = alias.type.pointee or alias.value_type

    def _variable_rest(self, variable: GlobalVariable, has_initializer: bool) -> None:
        cursor = self._cursor
        if has_initializer:
            if cursor.peek() == "," or cursor.peek(1) == "=" or cursor.peek() in ("define", "declare"):
                hint = "Give it a value, such as zeroinitializer or undef, or declare it 'external'."
                raise cursor.error(f"@{shorten(variable.name)} has no initializer", hint, cursor.position - 1)
            variable.initializer = self._readers.constants.read(variable.value_type)
        while cursor.accept(","):
            if self._readers.metadata.at_attachment():
                self._readers.metadata.attachment(variable.metadata)
                self._state.modern("metadata on a global variable")
            elif not self._placement(variable):
                raise cursor.unexpected("'align', 'section' or 'comdat'")
        if self._readers.attributes.of_function():
            self._state.modern("attributes on a global variable")

    def _placement(self, value: GlobalValue) -> bool:
        cursor = self._cursor
        if cursor.accept("align"):
            value.alignment = self._readers.attributes.alignment()
        elif cursor.accept("section"):
            value.section = cursor.string()
        elif cursor.accept("comdat"):
            name = cursor.parenthesized(self._comdat_name) if cursor.peek() == "(" else value.name
            if name not in self._comdats:
                self._state.fault(f"the comdat ${shorten(name)} is used but never defined")
            value.comdat = self._comdats.setdefault(name, Comdat(name))
        else:
            return False
        return True

    def _comdat_name(self) -> str:
        if not is_name(self._cursor.peek(), "$"):
            raise self._cursor.unexpected("a comdat's name, such as $name")
        return name_of(self._cursor.key(self._cursor.take()))

    def _parameters(self, returns: Type) -> tuple[FunctionType, dict[int, AttributeSet], list[tuple[str | None, int]]]:
        """The signature, the attributes by position, and each parameter's key and token."""
        cursor = self._cursor
        listed: list[Type] = []
        attributes: dict[int, AttributeSet] = {}
        keys: list[tuple[str | None, int]] = []

        def parameter() -> bool:
            if cursor.peek(1) == ")" and cursor.accept("..."):
                return True
            listed.append(self._readers.types.read())
            if listed[-1] is types.VOID:
                self._state.fault("a parameter cannot be void", "A function without parameters has empty parentheses.")
            if written := self._readers.attributes.of_value():
                attributes[len(keys)] = written
            keys.append((cursor.key(cursor.take()) if is_name(cursor.peek(), "%") else None, cursor.position - 1))
            return False

        cursor.expect("(", "to open the parameters")
        is_variadic = any(cursor.items(parameter, ")"))
        return types.function(returns, listed, is_variadic), attributes, keys

    def _function_rest(self, function: Function, start: int, keys: list[tuple[str | None, int]]) -> None:
        cursor, readers = self._cursor, self._readers
        resume, cursor.position = cursor.position, start + 1
        while readers.metadata.at_attachment():
            readers.metadata.attachment(function.metadata)
            self._state.modern("metadata on a declaration")
        cursor.position = resume
        self._function_properties(function)
        if function.is_declaration:
            if cursor.peek() == "{":
                raise cursor.error("a function that is only declared has no body", "Write 'define' for 'declare'.")
            return
        scope = self._scopes[function] = Scope(readers, function)
        for argument, (key, at) in zip(function.arguments, keys, strict=True):
            if key is not None and not name_of(key):
                self._state.modern("numbered parameters", at)
            scope.define(key, argument, at)
        BodyReader(readers, scope).read()

    def _function_properties(self, function: Function) -> None:
        cursor, readers = self._cursor, self._readers
        while True:
            if cursor.accept("gc"):
                function.garbage_collector = cursor.string()
            elif cursor.peek() in ("prefix", "prologue", "personality"):
                keyword = cursor.take()
                function.extra_operands[keyword] = readers.constants.read_typed()
            elif readers.metadata.at_attachment():
                readers.metadata.attachment(function.metadata)
            elif not self._placement(function):
                return


def _is_alignment(attribute: Attribute) -> bool:
    return attribute.name == "align" and not attribute.is_string
