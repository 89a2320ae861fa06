"""Reading a name that means a type or a constant, which may instantiate a template."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from dxilkit.cbuffer.hlsl.expressions import Constant, Expressions, converted
from dxilkit.cbuffer.hlsl.scopes import (
    Argument,
    NamedType,
    Parameter,
    Scope,
    Specialisation,
    Symbol,
    Template,
    Unusable,
)
from dxilkit.cbuffer.hlsl.tokens import Cursor, Token
from dxilkit.cbuffer.model import Kind, Scalar, Type, type_text


class NameReader(Expressions):
    """The part of a parser that resolves names. Subclasses supply the language's own types and the grammar."""

    def __init__(self, cursor: Cursor) -> None:
        super().__init__(cursor)
        self.root = self.scope = Scope()
        # True while reading a value whose errors are set aside.
        self.is_tentative = False

    def builtin_type(self) -> NamedType | None:
        """Read one of the language's own types if it is next."""
        raise NotImplementedError

    def is_builtin_type(self, name: str) -> bool:
        """Whether a type of the language's own starts with this name."""
        raise NotImplementedError

    def unknown_name_hint(self, name: str) -> str:
        """What to do about a name that is not declared."""
        raise NotImplementedError

    def size_of(self, type_: Type) -> int:
        """What `sizeof` gives."""
        raise NotImplementedError

    def type_name(self) -> NamedType:
        """Read a type with its qualifiers and array sizes, but no variable's name."""
        raise NotImplementedError

    def struct_body(self, keyword: str, name: str) -> NamedType:
        """Read a struct from its base classes to its closing brace."""
        raise NotImplementedError

    def as_template_argument(self, named: NamedType) -> NamedType:
        """The type as a template sees it."""
        return named

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        """Declare and look up names in another scope for a while."""
        outer, self.scope = self.scope, scope
        try:
            with self.cursor.nested():
                yield
        finally:
            self.scope = outer

    def symbol(self, what: str) -> Symbol:
        """Read a name such as `fx::Ring<float, 3>::Size`."""
        cursor = self.cursor
        is_global = cursor.accept("::")
        found = (self.root if is_global else self.scope).lookup(cursor.peek().text)
        if found is None and (builtin := self.builtin_type()):
            return builtin
        while True:
            token = cursor.name(what)
            if found is None:
                raise token.error(f"{token} is not declared", self._hint(token.text))
            if isinstance(found, Unusable):
                raise found.error(token)
            if isinstance(found, Template):
                found = self._instance(found, token)
            inner = found.scope if isinstance(found, NamedType) else found
            if not isinstance(inner, Scope) or not cursor.accept("::"):
                return found
            cursor.accept("template")
            found = inner.member(cursor.peek().text)

    def _hint(self, name: str) -> str:
        return "" if self.is_tentative else self.unknown_name_hint(name)

    def named_type(self) -> NamedType:
        """Read a name that must mean a type."""
        found = self.symbol("a type")
        if not isinstance(found, NamedType):
            raise self.cursor.peek(-1).error(f"{self.cursor.peek(-1)} is not a type")
        return found

    def at_type(self) -> bool:
        """Whether a type is next, and not a constant."""
        start, token = self.cursor.position, self.cursor.peek()
        if token.text in ("const", "typename", "struct", "row_major", "column_major", "snorm", "unorm"):
            return True
        found = self.scope.lookup(token.text)
        if found is None and token.text != "::":
            return self.is_builtin_type(token.text)
        # Template arguments are stepped over, not read: reading them twice at each level is exponential.
        if isinstance(found, Template):
            self.cursor.take()
            self.cursor.skip_angles()
            is_qualified = self.cursor.at("::")
            self.cursor.position = start
            if not is_qualified:
                return True
        with self.cursor.revisiting(start):
            return isinstance(self.symbol("a name"), NamedType)

    def cast(self) -> Kind | None:
        """Read a scalar type's name if one is next."""
        return self._scalar_kind() if self.at_type() else None

    def _scalar_kind(self) -> Kind:
        token = self.cursor.peek()
        return _kind_of(self.type_name(), token)

    def named(self) -> Constant:
        """Read a named constant, a `sizeof` or a conversion such as `uint(x)`."""
        cursor, token = self.cursor, self.cursor.peek()
        if cursor.accept("sizeof"):
            cursor.expect("(")
            size = self.size_of(self.type_name().type)
            cursor.expect(")")
            return converted(size, Kind.UINT)
        if cursor.accept("static_cast"):
            cursor.expect("<")
            kind = self._scalar_kind()
            cursor.expect(">")
        elif token.text in ("min", "max") and self.scope.lookup(token.text) is None:
            return self._extreme(min if cursor.take().text == "min" else max)
        else:
            found = self.symbol("a constant")
            if isinstance(found, Constant):
                return found
            if not isinstance(found, NamedType):
                raise token.error(f"{token} is not a constant")
            kind = _kind_of(found, token)
        cursor.expect("(")
        value = self.expression().value
        cursor.expect(")")
        return converted(value, kind)

    def _extreme(self, choose: Callable[..., Constant]) -> Constant:
        self.cursor.expect("(")
        first = self.expression()
        self.cursor.expect(",")
        second = self.expression()
        self.cursor.expect(")")
        return choose(first, second, key=lambda constant: constant.value)

    def using(self) -> None:
        """Read what follows `using`: an alias, a namespace to open, or a name to borrow."""
        cursor = self.cursor
        if cursor.peek(1).text == "=":
            name = cursor.name("a name").text
            cursor.take()
            self.scope.symbols[name] = self.type_name()
            cursor.expect(";")
            return
        cursor.accept("namespace")
        start = cursor.position
        cursor.skip_to(";")
        path = [token.text for token in cursor.tokens[start : cursor.position] if token.is_name]
        found: Symbol | None = self.scope.lookup(path[0]) if path else None
        for name in path[1:]:
            found = found.member(name) if isinstance(found, Scope) else None
        # What is not found is a function or a built-in namespace, and neither has a layout.
        if isinstance(found, Scope):
            self.scope.imports.append(found)
        elif found is not None:
            self.scope.symbols[path[-1]] = found

    def template_parameters(self) -> list[Parameter]:
        """Read `<typename T, int N = 4>`."""
        cursor = self.cursor
        parameters: list[Parameter] = []
        cursor.expect("<")
        while not cursor.accept(">"):
            if parameters:
                cursor.expect(",")
            is_type = cursor.at("typename", "class") and cursor.peek(2).text != "::"
            self._skip_argument("=")
            name, default = cursor.peek(-1).text, None
            if cursor.accept("="):
                default = cursor.position
                self._skip_argument()
            parameters.append(Parameter(name, is_type, default))
        return parameters

    def _skip_argument(self, *also_until: str) -> None:
        while not self.cursor.at(",", ">", *also_until):
            if self.cursor.at("<"):
                self.cursor.skip_angles()
            else:
                self.cursor.skip()

    def template_arguments(self) -> list[Argument]:
        """Read `<float, 3>`."""
        arguments: list[Argument] = []
        self.cursor.expect("<")
        while not self.cursor.accept(">"):
            if arguments:
                self.cursor.expect(",")
            arguments.append(self._argument())
        return arguments

    def _argument(self) -> Argument:
        with self.cursor.nested():
            start = self.cursor.position
            if self.at_type():
                named = self.type_name()
                if not self.cursor.at("("):
                    return self.as_template_argument(named)
                self.cursor.position = start
            return self.expression(in_angles=True)

    def _instance(self, template: Template, use: Token) -> NamedType:
        bound = self._bind(template, self.template_arguments() if self.cursor.at("<") else [], use)
        arguments = list(bound.values())
        key = tuple(map(_identity, arguments))
        if key not in template.instances:
            body, symbols = self._choose_body(template, arguments, use) or (template.body, bound)
            if body is None:
                raise use.error(f"template {use} is declared but not defined")
            name = f"{template.name}<{', '.join(map(_argument_text, arguments))[:200]}>"
            scope = Scope(template.scope, symbols=dict(symbols), is_template=True)
            with self.cursor.revisiting(body), self.inside(scope):
                is_alias = template.keyword == "using"
                template.instances[key] = self.type_name() if is_alias else self.struct_body(template.keyword, name)
        return template.instances[key]

    def _bind(self, template: Template, arguments: list[Argument], use: Token) -> dict[str, Argument]:
        if len(arguments) > len(template.parameters):
            raise use.error(f"too many arguments for template {use}")
        bound: dict[str, Argument] = {}
        for number, parameter in enumerate(template.parameters):
            if number < len(arguments):
                argument = arguments[number]
            elif parameter.default is None:
                raise use.error(f"template {use} needs an argument for {parameter.name}")
            else:
                with self.cursor.revisiting(parameter.default), self.inside(Scope(template.scope, symbols={**bound})):
                    argument = self._argument()
            if isinstance(argument, NamedType) != parameter.is_type:
                wanted = "a type" if parameter.is_type else "a constant"
                raise use.error(f"template {use} needs {wanted} for {parameter.name}")
            # A parameter without a name ends in a word of its type, which several may share.
            bound[parameter.name if parameter.name not in bound else str(number)] = argument
        return bound

    def _choose_body(
        self, template: Template, arguments: list[Argument], use: Token
    ) -> tuple[int, dict[str, Argument]] | None:
        """The specialisation that fits, and the values of its own parameters."""
        fitting = []
        for specialisation in template.specialisations:
            with self.cursor.revisiting(specialisation.pattern), self.inside(template.scope):
                bound = self._match(specialisation, arguments, use)
            if bound is not None:
                if not specialisation.parameters:
                    return specialisation.body, bound
                fitting.append((specialisation.body, bound))
        if len(fitting) > 1:
            raise use.error(f"several partial specialisations of {use} fit, and choosing one is not supported")
        return fitting[0] if fitting else None

    def _match(
        self, specialisation: Specialisation, arguments: list[Argument], use: Token
    ) -> dict[str, Argument] | None:
        cursor = self.cursor
        names = {parameter.name for parameter in specialisation.parameters}
        bound: dict[str, Argument] = {}
        for argument in arguments:
            if not cursor.accept("<", ","):
                raise use.error(f"a specialisation of {use} relies on default arguments, which is not supported")
            start = cursor.position
            self._skip_argument()
            words = [token.text for token in cursor.tokens[start : cursor.position]]
            if len(words) == 1 and words[0] in names:
                pattern = bound.setdefault(words[0], argument)
            elif names.intersection(words):
                raise use.error(f"the partial specialisation of {use} on line {cursor.peek().line} is not supported")
            else:
                cursor.position = start
                pattern = self._argument()
            if _identity(pattern) != _identity(argument):
                return None
        return bound


def _kind_of(named: NamedType, token: Token) -> Kind:
    if not isinstance(named.type, Scalar):
        raise token.error(f"only scalars can be worked out in a constant expression, and {token} is not one")
    return named.type.kind


def _identity(argument: Argument) -> object:
    return argument.value if isinstance(argument, Constant) else replace(argument, is_oriented=False, depth=0)


def _argument_text(argument: Argument) -> str:
    return str(argument.value) if isinstance(argument, Constant) else type_text(argument.type)
