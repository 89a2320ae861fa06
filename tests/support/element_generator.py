"""Seeded random structured buffers and payloads, with code that reads one component and writes another."""

import re

from tests.support.declaration_generator import Generator

_MEMBER = re.compile(r"(?:\w+_major )?(\S+?)(?:([1-4])(?:x([1-4]))?)? (m\d+)((?:\[\d\])*);")


class ElementGenerator(Generator):
    def __init__(self, seed):
        super().__init__(seed)
        self.args[1] = "lib_6_6"
        self.args += ["-auto-binding-space", "0"]
        self._members = {}

    def declarations(self):
        lines = []
        for name in "ABCT":
            base = self.random.choice(self.structs) if self.structs and self.random.random() < 0.25 else None
            body = self.members(2, 5) if name == "T" else self.members(1, 2)
            lines.append(f"struct {name}{f' : {base}' if base else ''} {{ {body} }};")
            self._members[name] = self._members.get(base, []) + _MEMBER.findall(body)
            self.structs.append(name)
        return "\n".join(lines)

    def component(self, struct="T"):
        """Such as `m7[1].m2._m10`, as HLSL and the listing both spell it."""
        type_, rows, columns, name, dimensions = self.random.choice(self._members[struct])
        text = name + "".join(f"[{self.random.randrange(int(size))}]" for size in re.findall(r"\d", dimensions))
        if type_ in self._members:
            return f"{text}.{self.component(type_)}"
        if columns:
            return f"{text}._m{self.random.randrange(int(rows))}{self.random.randrange(int(columns))}"
        return f"{text}.{'xyzw'[self.random.randrange(int(rows))]}" if rows else text

    def shader(self):
        """The source, the component of `given[3]` that it reads, and that of `taken[5]` that it writes."""
        declarations, read, written = self.declarations(), self.component(), self.component()
        source = f"""{declarations}
            StructuredBuffer<T> given; RWStructuredBuffer<T> taken;
            [shader("callable")] void main(inout T parameter) {{ taken[5].{written} = given[3].{read}; }}"""
        return source, read, written


def listed_elements(listing):
    """For each structured buffer in a listing's comments, its members' names and offsets, and its stride."""
    found = {}
    for name, body in re.findall(
        r"^; Resource bind info for (\S+)\n; \{\n(.*?)^; \}", listing, re.MULTILINE | re.DOTALL
    ):
        members = re.findall(r"^; +[^}\s].* ([\w$]+)(?:\[\d+\])*; *; Offset: *(\d+)", body, re.MULTILINE)
        found[name] = [(member, int(at)) for member, at in members], int(re.findall(r"Size: *(\d+)", body)[-1])
    return found
