"""Seeded random cbuffer declarations, and the offsets that a layout or DXC's listing gives them."""

import itertools
import random
import re

from dxilkit.cbuffer.fields import flatten

# No uint64_t: DXC 1.6 aligned it to 4 inside structs, and later versions do not.
SCALARS = ["float"] * 4 + ["int", "uint", "bool", "half", "double", "int64_t", "min16float", "min16int"]
NATIVE_SCALARS = ["half", "half", "uint16_t", "int16_t"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        is_native = self.random.random() < 0.5
        self.args = ["-T", "ps_6_2", "-HV", "2021", "-Vd"] + ["-enable-16bit-types"] * is_native
        self.args += ["-Zpr"] * (self.random.random() < 0.3)
        self.scalars = SCALARS + NATIVE_SCALARS * 2 * is_native
        self.names = (f"m{number}" for number in itertools.count())
        self.structs = []

    def member(self):
        pick, size = self.random.random, lambda: self.random.randint(1, 4)
        type_ = self.random.choice(self.scalars)
        if self.structs and pick() < 0.2:
            type_ = self.random.choice(self.structs)
        elif pick() < 0.25:
            type_ = f"{self.random.choice(['', '', 'row_major ', 'column_major '])}{type_}{size()}x{size()}"
        elif pick() < 0.5:
            type_ += str(size())
        dimensions = "".join(f"[{self.random.randint(1, 3)}]" for _ in range(self.random.choice([0] * 8 + [1, 1, 2])))
        return f"{type_} {next(self.names)}{dimensions};"

    def members(self, least, most):
        return " ".join(self.member() for _ in range(self.random.randint(least, most)))

    def source(self, buffers=4, most_members=9):
        lines, uses = [], []
        for number in range(4):
            base = f" : {self.random.choice(self.structs)}" if self.structs and self.random.random() < 0.25 else ""
            lines.append(f"struct S{number}{base} {{ {self.members(1, 4)} }};")
            self.structs.append(f"S{number}")
        for number in range(buffers):
            if self.random.random() < 0.2:
                lines.append(f"#pragma pack_matrix({self.random.choice(['row', 'column'])}_major)")
            body = f"{self.members(0, 1)} float used{number}; {self.members(1, most_members - 2)}"
            if number % 4 == 3:
                lines.append(f"struct T{number} {{ {body} }}; ConstantBuffer<T{number}> B{number};")
            else:
                lines.append(body if number == 2 else f"cbuffer B{number} {{ {body} }};")
            uses.append(f"B{number}.used{number}" if number % 4 == 3 else f"used{number}")
        return "\n".join([*lines, f"float main() : SV_Target {{ return {' + '.join(uses)}; }}\n"])


def first_element_offsets(layout):
    """DXC's listing shows only the first element of an array of structs."""
    fields = [field for field in flatten(layout) if not any(any(step.indices) for step in field.parents)]
    return [(field.member.name, field.offset) for field in fields]


def listed_offsets(listing):
    """For each buffer in a listing's comments, its members' names and offsets."""
    buffers = re.findall(r"^; [ct]buffer (\S+)\n; \{\n(.*?)^; \}", listing, re.MULTILINE | re.DOTALL)
    member = r"^; +[^}\s].* ([\w:]+)(?:\[\d+\])*; *; Offset: *(\d+)"
    return {name: [(m, int(at)) for m, at in re.findall(member, body, re.MULTILINE)] for name, body in buffers}
