"""The grammar of HLSL's declarations. Function bodies and initialisers are stepped over."""

from dataclasses import replace

from dxilkit.cbuffer.hlsl.expressions import Constant, converted
from dxilkit.cbuffer.hlsl.names import NameReader
from dxilkit.cbuffer.hlsl.scopes import NamedType, Scope, Specialisation, Template, Unusable
from dxilkit.cbuffer.hlsl.skipping import skip_function
from dxilkit.cbuffer.hlsl.syntax import Specifiers, StructBody, Variable
from dxilkit.cbuffer.hlsl.tokens import Token
from dxilkit.cbuffer.model import Bits, Kind, Member, Scalar, Struct, Type
from dxilkit.common import limits
from dxilkit.errors import DxilError, LimitError

ANONYMOUS = "(anonymous)"
_STRUCT_KEYWORDS = ("struct", "class", "union", "interface")
_ACCESS = ("public", "protected", "private")


class Grammar(NameReader):
    """Reads declarations. A subclass supplies the built-in types, the packing and the buffers."""

    modifiers: frozenset[str]

    def array_of(self, element: Type, count: int) -> Type:
        """An array as the buffer packs it."""
        raise NotImplementedError

    def struct_of(self, body: StructBody) -> Struct:
        """A struct as the buffer packs it."""
        raise NotImplementedError

    def global_variable(self, variable: Variable) -> None:
        """Take note of a variable outside all structs."""

    def skipped_function(self, start: int) -> None:
        """Take note of a function, whose tokens reach from `start` up to the cursor."""

    def own_declaration(self) -> bool:
        """Read a declaration of a buffer, if one is next."""
        return False

    def attribute(self, specifiers: Specifiers) -> bool:
        """Read an attribute if one is next."""
        if self.cursor.at("["):
            self.cursor.skip()
            return True
        return False

    def qualified(self, named: NamedType, specifiers: Specifiers, token: Token) -> NamedType:
        """The type as its modifiers and the pragmas in force change it."""
        return named

    def declarator_suffix(self, variable: Variable) -> None:
        """Read what may follow a name and its array sizes."""

    def declarations(self, body: StructBody | None = None) -> None:
        """Read declarations up to a closing brace or the end of the text."""
        while not self.cursor.at("}", ""):
            self._declaration(body)

    def braced_declarations(self, scope: Scope, body: StructBody | None = None) -> None:
        """Read `{ declarations }`."""
        opening = self.cursor.expect("{")
        with self.inside(scope):
            self.declarations(body)
        if not self.cursor.accept("}"):
            raise opening.error("this '{' is never closed")

    def read_all(self) -> None:
        """Read the whole text."""
        try:
            self.declarations()
        except RecursionError:
            raise self.cursor.peek().error("declarations are nested too deeply", kind=LimitError) from None
        if not self.cursor.at(""):
            raise self.cursor.peek().error("this '}' has no partner")

    def _declaration(self, body: StructBody | None) -> None:
        cursor, specifiers, start = self.cursor, Specifiers(), self.cursor.position
        while self.attribute(specifiers):
            pass
        if cursor.accept(";") or self.own_declaration():
            return
        if body and cursor.at(*_ACCESS) and cursor.peek(1).text == ":":
            cursor.position += 2
        elif cursor.accept("static_assert", "_Static_assert"):
            cursor.skip_to(";")
        elif cursor.accept("namespace"):
            self._namespace()
        elif cursor.accept("using"):
            self.using()
        elif cursor.accept("template"):
            self._template(body)
        elif skip_function(cursor, body.name if body else None, self.modifiers):
            self.skipped_function(start)
        else:
            self._variables(specifiers, body)

    def _namespace(self) -> None:
        cursor, scope = self.cursor, self.scope
        while not cursor.at("{"):
            name = cursor.name("the namespace's name").text
            if cursor.accept("="):
                scope.symbols[name] = self.symbol("a namespace")
                return
            inner = scope.symbols.get(name)
            if not isinstance(inner, Scope):
                inner = scope.symbols[name] = Scope(scope, f"{scope.prefix}{name}::")
            scope = inner
            cursor.accept("::")
        self.braced_declarations(scope)

    def _template(self, body: StructBody | None) -> None:
        cursor = self.cursor
        if not cursor.at("<"):
            cursor.skip_to(";")
            return
        parameters = self.template_parameters()
        while cursor.accept("template"):
            cursor.skip_angles()
        while self.attribute(Specifiers()):
            pass
        if skip_function(cursor, body.name if body else None, self.modifiers):
            return
        if cursor.at(*_STRUCT_KEYWORDS, "using"):
            keyword = cursor.take().text
            name = cursor.name("the template's name")
            known = self.scope.symbols.get(name.text)
            if not isinstance(known, Template):
                known = self.scope.symbols[name.text] = Template(name.text, self.scope, parameters, keyword, None)
            if cursor.at("<"):
                pattern = cursor.position
                cursor.skip_angles()
                known.specialisations.append(Specialisation(parameters, pattern, cursor.position))
            elif cursor.accept("=") or not cursor.at(";"):
                known.body = cursor.position
                known.parameters = [
                    new if new.default is not None else new._replace(default=old.default)
                    for new, old in zip(parameters, known.parameters, strict=False)
                ]
        cursor.skip_to(";")

    def _specified_type(self, specifiers: Specifiers) -> NamedType:
        cursor = self.cursor
        while self.attribute(specifiers) or self._modifier(specifiers):
            pass
        token = cursor.peek()
        if cursor.at(*_STRUCT_KEYWORDS):
            named = self._struct()
        elif cursor.at("enum"):
            named = self._enum()
        else:
            named = self.named_type()
        # Some modifiers, such as `sample`, are also good names.
        while (cursor.peek(1).is_name or cursor.at("const")) and self._modifier(specifiers):
            pass
        return self.qualified(named, specifiers, token)

    def _modifier(self, specifiers: Specifiers) -> bool:
        word = self.cursor.peek().text
        if word not in self.modifiers or self.scope.lookup(word) is not None:
            return False
        specifiers.words.add(self.cursor.take().text)
        return True

    def type_name(self) -> NamedType:
        """Read a type with its qualifiers and array sizes, but no variable's name."""
        token, specifiers = self.cursor.peek(), Specifiers()
        named = self._specified_type(specifiers)
        return self.complete_type(Variable(token, named, specifiers, self._dimensions()))

    def complete_type(self, variable: Variable) -> NamedType:
        """The variable's type with its arrays, which must all have sizes."""
        named = variable.element
        for count in reversed(variable.dimensions):
            if count is None:
                raise variable.name.error(f"array {variable.name} needs a size")
            named = replace(named, type=self.array_of(named.type, count), scope=None, depth=named.depth + 1)
            _check_depth(named, variable.name)
        return named

    def _struct(self) -> NamedType:
        cursor, specifiers = self.cursor, Specifiers()
        keyword = cursor.take().text
        while self.attribute(specifiers):
            pass
        name = cursor.peek()
        if name.is_name and cursor.peek(1).text == ";":
            cursor.take()
            self.scope.symbols.setdefault(name.text, Unusable("is declared but not defined"))
            return NamedType(Struct(name.text, (), 0))
        if name.is_name and cursor.peek(1).text not in ("{", ":", "final"):
            return self.named_type()
        if not name.is_name:
            return self.struct_body(keyword, ANONYMOUS)
        cursor.take()
        if isinstance(self.scope.symbols.get(name.text), NamedType):
            raise name.error(f"{name} is defined twice")
        self.scope.symbols[name.text] = Unusable("cannot be used inside its own definition")
        named = self.struct_body(keyword, self.scope.prefix + name.text)
        self.scope.symbols[name.text] = named
        return named

    def struct_body(self, keyword: str, name: str) -> NamedType:
        """Read a struct from its base classes to its closing brace."""
        cursor = self.cursor
        body = StructBody(keyword, name, cursor.peek())
        scope = Scope(self.scope, f"{name}::" if name != ANONYMOUS else "")
        cursor.accept("final")
        while cursor.accept("," if body.members else ":"):
            cursor.accept(*_ACCESS)
            base = self.named_type()
            if not isinstance(base.type, Struct):
                raise cursor.peek(-1).error(f"base {cursor.peek(-1)} is not a struct")
            body.members.append(Member(base.type.name, base.type, 0, is_base=True, line=cursor.peek(-1).line))
            body.depth = max(body.depth, base.depth)
            scope.imports += [base.scope] if base.scope else []
        self.braced_declarations(scope, body)
        named = NamedType(self.struct_of(body), scope, depth=body.depth + 1)
        _check_depth(named, body.opening)
        return named

    def _enum(self) -> NamedType:
        cursor = self.cursor
        cursor.take()
        is_scoped = cursor.accept("class", "struct")
        if cursor.peek().is_name and cursor.peek(1).text not in ("{", ":", ";"):
            return self.named_type()
        name = cursor.take().text if cursor.peek().is_name else ANONYMOUS
        kind = Kind.INT
        if cursor.accept(":"):
            underlying = self.type_name().type
            if not isinstance(underlying, Scalar) or underlying.kind.category == "float":
                raise cursor.peek(-1).error("an enum must be based on an integer type")
            kind = underlying.kind
        scope = Scope(self.scope)
        named = self.scope.symbols[name] = NamedType(Scalar(kind, self.scope.prefix + name), scope)
        if cursor.accept("{"):
            with self.inside(scope):
                self._enumerators(kind)
        if not is_scoped:
            self.scope.symbols.update(scope.symbols)
        return named

    def _enumerators(self, kind: Kind) -> None:
        cursor = self.cursor
        value: Constant | Unusable = Constant(0, kind)
        while not cursor.accept("}"):
            name = cursor.name("an enumerator")
            if cursor.accept("="):
                value = self._constant(kind, ",", "}")
            self.scope.symbols[name.text] = value
            if isinstance(value, Constant):
                value = converted(value.value + 1, kind)
            if not cursor.at("}"):
                cursor.expect(",")

    def _constant(self, kind: Kind, *ends: str) -> Constant | Unusable:
        """Read an initialiser. One that cannot be worked out matters only if a size depends on it."""
        cursor, start = self.cursor, self.cursor.position
        was_tentative, self.is_tentative = self.is_tentative, True
        try:
            is_braced = cursor.accept("{")
            value = self.expression().value
            if (is_braced and not cursor.accept("}")) or not cursor.at(*ends):
                raise cursor.unexpected("the end of the value")
            return converted(value, kind)
        except DxilError as error:
            cursor.position = start
            self._skip_initialiser(*ends)
            return Unusable("has a value that cannot be worked out", cause=error)
        finally:
            self.is_tentative = was_tentative

    def _skip_initialiser(self, *ends: str) -> None:
        cursor = self.cursor
        while not cursor.at(*ends):
            previous = cursor.peek(-1)
            if cursor.at("", "}") or (previous.text[-1:].isalnum() and cursor.peek().is_name and not previous.is_name):
                raise cursor.unexpected("';'")
            is_template = self.is_builtin_type(previous.text) or isinstance(self.scope.lookup(previous.text), Template)
            if cursor.at("<") and is_template:
                cursor.skip_angles()
            else:
                cursor.skip()

    def _variables(self, specifiers: Specifiers, body: StructBody | None) -> None:
        cursor = self.cursor
        named = self._specified_type(specifiers)
        if cursor.accept(";"):
            if body and isinstance(named.type, Struct) and named.type.name == ANONYMOUS:
                body.members.append(Member(ANONYMOUS, named.type, 0, is_base=True))
                body.depth = max(body.depth, named.depth)
            return
        if cursor.peek(-1).text == "}" and (cursor.peek(1).is_name or not cursor.peek().is_name):
            raise cursor.unexpected("';'")
        while True:
            self._declare(self._declarator(named, specifiers), body)
            if not cursor.accept(","):
                break
        cursor.expect(";")

    def _dimensions(self) -> list[int | None]:
        dimensions: list[int | None] = []
        while self.cursor.accept("["):
            token = self.cursor.peek()
            count = None if token.text == "]" else self.integer("an array's size")
            if count is not None and not 0 < count < 1 << 32:
                raise token.error(f"an array cannot have {count} elements")
            self.cursor.expect("]")
            dimensions.append(count)
        return dimensions

    def _declarator(self, named: NamedType, specifiers: Specifiers) -> Variable:
        cursor = self.cursor
        name = cursor.peek()._replace(text="") if cursor.at(":") else cursor.name("a name")
        scope = self.scope
        while cursor.accept("::"):
            # The definition of a static member.
            specifiers.words.add("static")
            owner = scope.lookup(name.text)
            scope = owner if isinstance(owner, Scope) else (isinstance(owner, NamedType) and owner.scope) or Scope()
            name = cursor.name("a name")
        dimensions = [*self._dimensions(), *([None] if named.is_unsized else [])]
        variable = Variable(name, replace(named, is_unsized=False), replace(specifiers), dimensions, scope=scope)
        self.declarator_suffix(variable)
        return variable

    def _declare(self, variable: Variable, body: StructBody | None) -> None:
        words, name = variable.specifiers.words, variable.name
        symbol = self._initialiser(variable)
        if "typedef" in words and variable.dimensions[:1] == [None]:
            self.scope.symbols[name.text] = replace(self.complete_type(_without_first_size(variable)), is_unsized=True)
        elif "typedef" in words:
            self.scope.symbols[name.text] = self._renamed(self.complete_type(variable), name.text)
        elif body and "static" not in words:
            self._add_member(variable, body)
        else:
            (variable.scope or self.scope).symbols[name.text] = symbol
            if body is None:
                self.global_variable(variable)

    def _renamed(self, named: NamedType, name: str) -> NamedType:
        """`typedef struct { ... } Name` gives the struct its name."""
        if isinstance(named.type, Struct) and named.type.name == ANONYMOUS:
            return replace(named, type=replace(named.type, name=self.scope.prefix + name))
        return named

    def is_constant(self, variable: Variable) -> bool:
        """Whether the variable's value is fixed when compiling."""
        raise NotImplementedError

    def _initialiser(self, variable: Variable) -> Constant | Unusable:
        cursor, type_ = self.cursor, variable.element.type
        if cursor.accept("=") or cursor.at("{"):
            variable.initialiser = cursor.position
            if self.is_constant(variable) and isinstance(type_, Scalar) and not variable.dimensions:
                return self._constant(type_.kind, ";", ",")
            self._skip_initialiser(";", ",")
        if self.is_constant(variable):
            return Unusable("is not a scalar with a value, and only those can be worked out")
        return Unusable("is a variable, not a type or a constant", "A constant must be declared `static const`.")

    def _add_member(self, variable: Variable, body: StructBody) -> None:
        name, named = variable.name, self.complete_type(variable)
        if variable.annotations:
            raise name.error(f"{next(iter(variable.annotations))} cannot be used on a member of a struct")
        if name.text and name.text in body.names:
            raise name.error(f"member {name} is declared twice")
        bits = None if variable.bit_width is None else _bits(name, named.type, variable.bit_width)
        if not name.text and not bits:
            raise name._replace(text=":").error("expected a name, found ':'")
        body.names.add(name.text)
        body.members.append(Member(name.text, named.type, 0, bits=bits, line=name.line))
        body.depth = max(body.depth, named.depth)


def _without_first_size(variable: Variable) -> Variable:
    return replace(variable, dimensions=variable.dimensions[1:])


def _bits(name: Token, type_: Type, width: int) -> Bits:
    if not isinstance(type_, Scalar) or type_.kind.category == "float":
        raise name.error("a bitfield must have an integer or enum type")
    if not bool(name.text) <= width <= 8 * type_.size:
        raise name.error(f"a bitfield of {type_.kind.text} cannot be {width} bits wide")
    return Bits(0, width)


def _check_depth(named: NamedType, token: Token) -> None:
    if named.depth > limits.MAX_NESTING_DEPTH:
        raise token.error(f"structs and arrays are nested more than {limits.MAX_NESTING_DEPTH} deep", kind=LimitError)
