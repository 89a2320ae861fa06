"""Runs pcpp over source text, within limits, and gives located tokens."""

import errno
import io
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import pcpp

from dxilkit.cbuffer.hlsl.expressions import Constant, Expressions
from dxilkit.cbuffer.hlsl.files import find_include, in_any_case, read_source
from dxilkit.cbuffer.hlsl.options import Options
from dxilkit.cbuffer.hlsl.tokens import TOKEN, Cursor, FileLines, Pragmas, Token
from dxilkit.common import limits
from dxilkit.common.text import printable
from dxilkit.errors import DxilError, DxilWarning, LimitError

_MAX_INCLUDES = 5_000
# Characters that macros and repeated includes may produce: this many, plus a multiple of the source.
_BASE_ALLOWANCE = 1_000_000
_ALLOWANCE_PER_CHARACTER = 40
_COMMENT_OR_QUOTE = re.compile(
    r"""//(?:\\\ *\n|[^\n])* | /\*.*?(?:\*/|\Z) | (["'])(?:\\.|(?!\1)[^\\\n])*(\1)?""", re.VERBOSE | re.DOTALL
)
_NEEDS_OPERAND = ("define", "undef", "include", "if", "ifdef", "ifndef", "elif")


def preprocess(text: str, options: Options) -> list[Token]:
    """The tokens that remain after preprocessing, ending with an empty one."""
    preprocessor = _Preprocessor(options)
    pieces: list[str] = []
    starts: list[int] = []
    places: list[tuple[str | None, int]] = []
    length = 0
    for piece in preprocessor.run(text):
        place = (piece.source, piece.lineno)
        if not places or places[-1] != place:
            starts.append(length)
            places.append(place)
        pieces.append(piece.value)
        length += len(piece.value)
    # pcpp's own tokens split numbers such as 1.5f, so its output is read again.
    tokens = []
    for found in TOKEN.finditer("".join(pieces)):
        name, line = places[bisect_right(starts, found.start()) - 1]
        tokens.append(Token(found[0], preprocessor.source_named(name), line))
    tokens.append(tokens[-1]._replace(text="") if tokens else Token("", preprocessor.source_named(None), 1))
    return _apply_pragmas(tokens)


def live_lines(text: str, options: Options) -> list[tuple[FileLines, int]]:
    """The lines that define the macros left at the end, then those that give tokens, in the order they are read."""
    preprocessor = _Preprocessor(options)
    places = [(piece.source, piece.lineno) for piece in preprocessor.run(text) if piece.value.strip()]
    macros = [place for name, place in preprocessor.macro_places.items() if name in preprocessor.macros]
    return [(preprocessor.source_named(name), line) for name, line in dict.fromkeys([*macros, *places])]


def _apply_pragmas(tokens: list[Token]) -> list[Token]:
    """Remove each `_Pragma("...")`, and record its effect on the tokens after it."""
    cursor, pragmas = Cursor(tokens), Pragmas()
    kept = []
    while not cursor.at(""):
        token = cursor.take()
        if token.text != "_Pragma":
            kept.append(Token(token.text, token.source, token.line, pragmas))
            continue
        cursor.expect("(")
        name, *words = re.findall(r"\w+", cursor.take().text) or [""]
        cursor.expect(")")
        if name == "pack_matrix":
            if words not in (["row_major"], ["column_major"]):
                raise token.error("#pragma pack_matrix takes (row_major) or (column_major)")
            pragmas = pragmas._replace(is_row_major=words == ["row_major"])
    return [*kept, tokens[-1]]


class _Condition(Expressions):
    def named(self) -> Constant:
        token = self.cursor.take()
        if token.text.startswith("__SHADER_TARGET_") and self._is_live:
            raise token.error(f"{token.text} depends on the profile", "Pass one in args, such as -T ps_6_6.")
        if self.cursor.at("("):
            if self._is_live:
                raise token.error(f"{token} is not a macro, so this condition cannot be worked out")
            self.cursor.skip()
        return Constant(0)


class _Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    """pcpp, made to raise instead of printing, and to stop before macros or includes exhaust the machine."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self._options = options
        self._sources: dict[str | None, FileLines] = {}
        self._spellings: dict[Path, set[str]] = {}
        self._place: tuple[str | None, int] = (None, 1)
        self.macro_places: dict[str, tuple[str | None, int]] = {}
        self._allowance = _BASE_ALLOWANCE
        # For each expansion under way, how many copies of its result will be made.
        self._copies: list[int] = []
        self._uses_of_arguments = 1
        self.rewrite_paths: list[tuple[str, str]] = []
        self.expand_filemacro = False
        self.path = [str(folder) for folder in options.include_folders]
        self.temp_path = [str(options.source_folder)]

    def run(self, text: str) -> Iterator[Any]:
        """pcpp's output tokens."""
        prepared = self._prepare(None, text)
        try:
            for name, body in self._options.macros.items():
                self.define(f"{name} {body}")
            yield from self.parsegen(prepared)
        except (IndexError, AttributeError):
            # pcpp trusts the shape of directives and macro bodies.
            raise self._error("this directive or macro is malformed") from None
        except RecursionError:
            raise self._error("macros or includes are nested too deeply", kind=LimitError) from None

    def define(self, tokens: str | list[Any]) -> None:
        """Note where each macro of the source is defined."""
        super().define(tokens)
        if not isinstance(tokens, str):
            self.macro_places[tokens[0].value] = (tokens[0].source, tokens[0].lineno)

    def source_named(self, name: str | None) -> FileLines:
        """The file that pcpp knows by this name."""
        return self._sources.get(name) or self._sources[None]

    def _error(self, message: str, hint: str = "", kind: type[DxilError] = DxilError) -> DxilError:
        name, line = self._place
        return self.source_named(name).error(line, message, hint, kind=kind)

    def _spend(self, characters: int) -> None:
        self._allowance -= characters
        if self._allowance < 0:
            raise self._error("macros or includes expand to too much text", kind=LimitError)

    def _prepare(self, name: str | None, text: str) -> str:
        """Note the source's lines, and blank what pcpp misreads: comments, odd spaces and open quotes."""
        text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a\0"))
        if name not in self._sources:
            self._sources[name] = FileLines(name, text.split("\n"))
            self._allowance += _ALLOWANCE_PER_CHARACTER * len(text)
            _warn_of_swallowed_lines(self._sources[name], text)
        self._spend(_ALLOWANCE_PER_CHARACTER * len(text) // 10)

        def blank(found: re.Match[str]) -> str:
            if found[1]:
                return found[0] if found[2] else found[1] + "\\\n" * found[0].count("\n")
            if found[0].startswith("/*") and not found[0][2:].endswith("*/"):
                raise self._sources[name].error(text.count("\n", 0, found.start()) + 1, "this comment is never closed")
            return " " + "\\\n" * found[0].count("\n")

        return _COMMENT_OR_QUOTE.sub(blank, re.sub(r"[^\S\n]", " ", text)) + "\n\n"

    def expand_macros(self, tokens: list[Any], expanding_from: list[str] | None = None) -> list[Any]:
        """Expand a statement at a time: pcpp copies the rest of the list at each macro call."""
        if self._copies:
            return self._expand(tokens, expanding_from or [])
        expanded: list[Any] = []
        for statement in _statements(tokens):
            first = next((token for token in statement if token.value in self.macros), None)
            if first:
                self._place = (first.source, first.lineno)
            needs_expansion = first or any(token.value in ("__LINE__", "__COUNTER__") for token in statement)
            expanded += self._expand(statement, []) if needs_expansion else statement
        return expanded

    def _expand(self, tokens: list[Any], expanding_from: list[str]) -> list[Any]:
        if len(self._copies) > limits.MAX_NESTING_DEPTH:
            raise self._error("macros are nested too deeply", kind=LimitError)
        self._copies.append(self._uses_of_arguments)
        self._uses_of_arguments = 1
        expanded: list[Any] = super().expand_macros(tokens, expanding_from)
        self._uses_of_arguments = self._copies.pop()
        self._spend(self._uses_of_arguments * _length(expanded) + 4)
        return expanded

    def macro_expand_args(self, macro: Any, args: list[list[Any]]) -> Any:
        """Charge for every copy of an argument before it is made."""
        uses = [use[-2] for use in (*macro.patch, *macro.str_patch)]
        lengths = [_length(argument) for argument in args]
        self._spend(sum(lengths[number] for number in uses))
        self._uses_of_arguments = max(1, len(uses) - len(set(uses)) + 1)
        replacement = super().macro_expand_args(macro, args)
        self._uses_of_arguments = 1
        return replacement

    def evalexpr(self, tokens: list[Any]) -> tuple[int, None]:
        """Evaluate a condition. pcpp's evaluator has no `true`, and no bound on shifts."""
        name, line = self._place
        text = "".join(token.value for token in self.expand_macros(self.tokenize(self._resolve_defined(tokens))))
        self._place = (name, line)
        words = [*TOKEN.findall(self._resolve_defined(self.tokenize(text))), ""]
        cursor = Cursor([Token(word, self.source_named(name), line) for word in words])
        value = _Condition(cursor).integer("a condition")
        if not cursor.at(""):
            raise cursor.unexpected("the end of the condition")
        return value, None

    def tokenize(self, text: str) -> list[Any]:
        """Tokens of text that comes from the current line."""
        tokens: list[Any] = super().tokenize(text)
        for token in tokens:
            token.source, token.lineno = getattr(self, "_place", (None, 1))
        return tokens

    def _resolve_defined(self, tokens: list[Any]) -> str:
        text = "".join(token.value for token in tokens)
        text = re.sub(r'\b__has_include\s*\(\s*[<"]([^<>"]*)[>"]\s*\)', lambda found: self._exists(found[1]), text)
        pattern = r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))"
        return re.sub(pattern, lambda found: f" {int((found[1] or found[2]) in self.macros)} ", text)

    def _exists(self, name: str) -> str:
        return str(int(find_include(name, (*self.temp_path, *self.path)) is not None))

    def on_error(self, file: str | None, line: int, msg: str) -> NoReturn:
        """Stop at pcpp's first complaint."""
        raise self.source_named(file).error(line, msg[:1].lower() + msg[1:200].strip())

    def on_directive_handle(self, directive: Any, toks: list[Any], ifpassthru: bool, precedingtoks: list[Any]) -> bool:
        """Note where each directive is, and refuse the empty ones."""
        self._place = (directive.source, directive.lineno)
        if not toks and directive.value == "pragma":
            raise pcpp.OutputDirective(pcpp.Action.IgnoreAndRemove)
        if not toks and directive.value in _NEEDS_OPERAND:
            raise self._error(f"#{directive.value} needs something after it")
        if directive.value == "include":
            for token in toks:
                token.value = token.value.replace("\\", "/")
        return True

    def on_directive_unknown(
        self, directive: Any, toks: list[Any], ifpassthru: bool, precedingtoks: list[Any]
    ) -> bool | None:
        """Let `pack_matrix` through, rewritten as `_Pragma`, and drop or refuse the rest."""
        if directive.value == "error":
            raise self._error("#error " + "".join(token.value for token in toks))
        if directive.value not in ("pragma", "warning", "line") and not directive.value.isdigit():
            raise self._error(f"#{directive.value} is not a directive")
        if directive.value != "pragma" or toks[0].value != "pack_matrix":
            return True
        words = re.findall(r"\w+", "".join(token.value for token in self.expand_macros(list(toks))))
        for token in (*precedingtoks, *toks):
            token.value = ""
        directive.value = f' _Pragma("{" ".join(words)}")'
        return None

    def on_file_open(self, is_system_include: bool, includepath: str) -> io.StringIO:
        """Read an included file."""
        if self.include_depth > limits.MAX_NESTING_DEPTH or len(self.include_times) > _MAX_INCLUDES:
            raise self._error("too many nested or repeated includes", "Does a file include itself?", LimitError)
        path = in_any_case(Path(includepath))
        if path is None:
            raise FileNotFoundError(errno.ENOENT, "not a file", includepath)
        # pcpp looks for `#pragma once` under the path as it was spelled.
        spellings = self._spellings.setdefault(path, set())
        spellings.add(includepath)
        if not spellings.isdisjoint(self.include_once):
            return io.StringIO()
        return io.StringIO(self._prepare(includepath, read_source(path)))

    def on_include_not_found(
        self, is_malformed: bool, is_system_include: bool, curdir: str, includepath: str
    ) -> NoReturn:
        """Refuse: what the file declares cannot be guessed."""
        if is_malformed:
            raise self._error('#include needs a name in "quotes" or <angle brackets>')
        raise self._error(f"cannot find the included file '{includepath}'", "Pass its folder in args with -I.")


def _warn_of_swallowed_lines(source: FileLines, text: str) -> None:
    for found in _COMMENT_OR_QUOTE.finditer(text):
        swallowed = found[0].split("\n")[1:] if found[0].startswith("//") else []
        if any(line.strip(" \t\\") and not line.lstrip().startswith("//") for line in swallowed):
            problem = source.error(
                text.count("\n", 0, found.start()) + 1,
                "this // comment ends in a backslash, so DXC takes the next line as part of it",
            )
            advice = "In Shift-JIS the last byte of some characters is a backslash: save such a file as UTF-8."
            warnings.warn(printable(f"{problem.headline}. {advice}"), DxilWarning, stacklevel=2)


def _length(tokens: list[Any]) -> int:
    return sum(len(token.value) + 1 for token in tokens)


def _statements(tokens: list[Any]) -> Iterator[list[Any]]:
    """Split after each `;` and `,` that no macro call can span."""
    start = depth = 0
    for index, token in enumerate(tokens, 1):
        depth += (token.value == "(") - (token.value == ")")
        if depth <= 0 and token.value in (";", ","):
            yield tokens[start:index]
            start, depth = index, 0
    yield tokens[start:]
