"""Joining one stage's outputs to the next one's inputs."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.dxil.model import Program
from dxilkit.dxil.model_entries import Entry
from dxilkit.dxil.model_signatures import Signature, SignatureElement
from dxilkit.dxil.wording import mask_letters
from dxilkit.spec.enums import Interpretation, SemanticKind, SignatureKind

LINKED, GENERATED, UNUSED, MISSING = "linked", "generated", "unused", "missing"
_FROM_THE_SYSTEM = (Interpretation.SGV, Interpretation.NotPacked, Interpretation.Shadow)
# The rasterizer supplies a default for these when no stage wrote them.
_HAVE_DEFAULTS = (SemanticKind.RenderTargetArrayIndex, SemanticKind.ViewPortArrayIndex, SemanticKind.ShadingRate)
_MAKE_PRIMITIVES = ("gs", "ms")


class Slot(NamedTuple):
    """One row of a signature element."""

    semantic: str
    index_: int
    register: int | None
    type: str
    element: SignatureElement

    @property
    def label(self) -> str:
        return f"{self.semantic}{self.index_ or ''}" if self.element.kind else f"{self.semantic}{self.index_}"

    @property
    def mask(self) -> str:
        return mask_letters(self.element.mask)

    @property
    def place(self) -> str:
        return "no register" if self.register is None else f"register {self.register}.{self.mask}"


class Connection(NamedTuple):
    """`status` is one of the four above, or what is mismatched: "register", "mask" or "type"."""

    producer: str
    consumer: str
    signature: str
    output: Slot | None
    input: Slot | None
    status: str
    problem: str = ""

    @property
    def slot(self) -> Slot:
        return next(slot for slot in (self.input, self.output) if slot)


def connect(producer: Program, consumer: Program) -> list[Connection]:
    """Both are shaders with an entry point. Of a geometry shader's streams, the first that fits is taken."""
    streams = sorted({element.stream for element in producer.entries[0].outputs.elements}) or [0]
    choices = [list(_connect_stream(producer, consumer, stream)) for stream in streams]
    return next((choice for choice in choices if not any(each.problem for each in choice)), choices[0])


def _connect_stream(producer: Program, consumer: Program, stream: int) -> Iterator[Connection]:
    source, target = producer.entries[0], consumer.entries[0]
    for outputs, inputs in _facing_signatures(source, target):
        written = _slots(outputs, producer, stream)
        title = inputs.title if inputs.kind == SignatureKind.PatchConstOrPrim else "vertex"
        for key, slot in _slots([inputs], consumer, 0).items():
            output = written.pop(key, None)
            yield Connection(source.stage, target.stage, title, output, slot, *_judge(source, target, output, slot))
        yield from (Connection(source.stage, target.stage, title, slot, None, UNUSED) for slot in written.values())


def _facing_signatures(source: Entry, target: Entry) -> list[tuple[list[Signature], Signature]]:
    if source.stage == "ms":
        return [([source.outputs, source.patch_constants], target.inputs)]
    patch = [([source.patch_constants], target.patch_constants)] if source.stage == "hs" else []
    return [([source.outputs], target.inputs), *patch]


def _slots(signatures: list[Signature], program: Program, stream: int) -> dict[tuple[str, int], Slot]:
    """Semantics ignore case."""
    elements = [element for signature in signatures for element in signature.elements]
    return {
        (element.name.upper(), index): Slot(
            element.name,
            index,
            element.start_row + step if element.is_allocated else None,
            element.component_type.hlsl_name(program.uses_min_precision),
            element,
        )
        for element in elements
        if element.stream == stream
        for step, index in enumerate(element.semantic_indices or (0,))
    }


def _judge(source: Entry, target: Entry, output: Slot | None, wanted: Slot) -> tuple[str, str]:
    takes = f"the {target.stage} takes {wanted.label}"
    if output is None:
        if wanted.element.kind == SemanticKind.PrimitiveID and source.stage in _MAKE_PRIMITIVES:
            return MISSING, f"{takes}, which the system does not generate after the {source.stage}"
        if wanted.element.interpretation in _FROM_THE_SYSTEM:
            return GENERATED, ""
        if target.stage == "ps" and wanted.element.kind in _HAVE_DEFAULTS:
            return GENERATED, ""
        return MISSING, f"{takes}, which the {source.stage} does not output"
    if output.type != wanted.type:
        return "type", f"{takes} as {wanted.type}, but the {source.stage} outputs it as {output.type}"
    where = f"{takes} from {wanted.place}, but the {source.stage} puts it in {output.place}"
    # A mesh shader's outputs are matched by semantic alone, wherever they are packed.
    is_packed = source.stage != "ms" and wanted.register is not None
    if is_packed and output.register != wanted.register:
        return "register", where
    if wanted.element.columns > output.element.columns or (
        is_packed and wanted.element.start_column != output.element.start_column
    ):
        return "mask", where
    return LINKED, ""
