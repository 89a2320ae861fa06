"""Loads, stores and atomics on constant, structured, byte-address and typed buffers."""

from collections.abc import Sequence
from itertools import groupby

from dxilkit.cbuffer.model import ROW_BYTES, Kind, type_text
from dxilkit.decompiler.declaring.resources import ResourceType
from dxilkit.decompiler.graph import algebra, bits, forms
from dxilkit.decompiler.graph.forms import Motion
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import UINT, InexpressibleError, numeric, with_sign
from dxilkit.decompiler.lifting import textures
from dxilkit.decompiler.lifting.addresses import Address, MisfitError
from dxilkit.decompiler.lifting.atomics import atomic, exchange_if
from dxilkit.decompiler.lifting.state import Handler, Lifted, Use, parts_of
from dxilkit.ir import types as ir
from dxilkit.spec.enums import AtomicBinOpCode, ResourceKind


def _constants(use: Use) -> Lifted:
    buffer, type_ = use.resource()
    if type_.properties.kind not in (ResourceKind.CBuffer, ResourceKind.TBuffer):
        raise InexpressibleError("its resource is no constant buffer")
    index = use.state.scalar(use.call.operands[2])
    if use.name == "CBufferLoad":
        return use.state.memory.read(Address(buffer, type_.source).indexed(index, 1), use.kind)
    count = len(parts_of(use.call.type)) if use.name == "CBufferLoadLegacy" else 4
    return _read(use, Address(buffer, type_.source).indexed(index, ROW_BYTES), count, ROW_BYTES // count)


def _read(use: Use, address: Address, count: int, size: int) -> list[Node | None]:
    kind, memory = use.kind, use.state.memory
    return [memory.read(address.plus(at * size), kind) if use.takes(at) else None for at in range(count)]


def _element(use: Use, index: Node, offset: Node) -> Address:
    buffer, type_ = use.resource()
    return Address(textures.texel(use, buffer, index), type_.source).indexed(offset, 1)


def _load(use: Use) -> Lifted:
    buffer, type_ = use.resource()
    kind, index = type_.properties.kind, use["index"]
    if kind == ResourceKind.TBuffer:
        return _constants(use)
    if kind == ResourceKind.TypedBuffer:
        return textures.loaded(use, buffer, index, [index])
    is_vector = use.name == "RawBufferVectorLoad"
    status_part = 1 if is_vector else 4
    count = len(parts_of(parts_of(use.call.type)[0])) if is_vector else 4
    status = use.builder.output_argument(UINT, "status") if use.takes(status_part) else None
    lanes: Sequence[Node | None]
    if kind == ResourceKind.RawBuffer:
        count = count if is_vector else max((at + 1 for at in range(4) if use.takes(at)), default=1)
        call, lanes = _load_bytes(use, buffer, type_, count, status)
    elif kind == ResourceKind.StructuredBuffer:
        offset = use.state.scalar(use.call.operands[3])
        address = _element(use, index, offset)
        if status:
            call = use.make(forms.method("Load", Motion.EFFECT), type_.element, buffer, index, status)
            address = address._replace(base=call)
        size = use.kind.size
        is_taken = [is_vector or use.takes(at) for at in range(count)]
        lanes = [
            use.state.memory.read(address.plus(at * size), use.kind) if is_taken[at] else None for at in range(count)
        ]
    else:
        raise InexpressibleError("its resource is no buffer")
    result = use.builder.result_in(status, call) if status else None
    if is_vector:
        return [lanes if isinstance(parts_of(use.call.type)[0], ir.VectorType) else lanes[0], result]
    return [*lanes, *[None] * (4 - len(lanes)), result]


def _load_bytes(
    use: Use, buffer: Node, type_: ResourceType, count: int, status: Node | None
) -> tuple[Node, list[Node]]:
    kind = use.kind
    is_plain = kind is Kind.UINT and count <= 4
    loaded = numeric(kind, count)
    name = f"Load{count if count > 1 else ''}" if is_plain else f"Load<{type_text(loaded)}{' ' * (count > 4)}>"
    motion = Motion.EFFECT if status else Motion.READ if type_.properties.is_uav else Motion.PURE
    call = use.make(forms.method(name, motion), loaded, buffer, use["index"], *filter(None, [status]))
    return call, use.builder.lanes(call)


def _store(use: Use) -> Lifted:
    buffer, type_ = use.resource()
    kind = type_.properties.kind
    index = use.state.scalar(use.call.operands[2])
    if kind == ResourceKind.TypedBuffer:
        textures.store_texel(use, textures.texel(use, buffer, index))
        return None
    if use.name == "RawBufferVectorStore":
        written = dict(enumerate(use.state.lanes(use.value("value0"))))
    else:
        written = {at: use[name] for at, name in enumerate(use.named("value")) if use.constant("mask") >> at & 1}
    # Each run of components without a gap is one store.
    for _, run in groupby(enumerate(written), lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in run]
        values = [written[number] for number in numbers]
        start = numbers[0] * values[0].kind.size
        if kind == ResourceKind.StructuredBuffer:
            use.state.memory.write(_element(use, index, use.state.scalar(use.call.operands[3])).plus(start), values)
        elif kind == ResourceKind.RawBuffer and type_.properties.is_uav:
            _store_bytes(
                use, buffer, algebra.binary(use.builder, "+", index, use.builder.bits(Kind.UINT, start)), values
            )
        else:
            raise InexpressibleError("its resource is no buffer that can be written")
    return None


def _store_bytes(use: Use, buffer: Node, offset: Node, values: list[Node]) -> None:
    value, count = use.builder.pack(values), len(values)
    if value.kind in (Kind.UINT, Kind.INT) and 1 < count <= 4:
        use.make(forms.method(f"Store{count}", Motion.EFFECT), None, buffer, offset, value)
    else:
        use.make(
            forms.method("Store", Motion.EFFECT), None, buffer, offset, bits.exactly(use.builder, value, value.kind)
        )


def _atomic(use: Use) -> Lifted:
    buffer, type_ = use.resource()
    kind, value, memory = type_.properties.kind, use["newValue"], use.state.memory
    if kind == ResourceKind.RawBuffer:
        target = [buffer, use["offset0"]]
    elif kind == ResourceKind.StructuredBuffer:
        target = [memory.number_at(_element(use, use["offset0"], use["offset1"]), value.kind)]
    else:
        place = textures.texel(use, buffer, use.vector("offset", textures.dimensions_of(type_).coordinates))
        target = [memory.number_at(Address(place, type_.source), value.kind)]
    if use.name == "AtomicCompareExchange":
        return exchange_if(use.state, use.call, target, use["compareValue"], value)
    operation = AtomicBinOpCode(use.constant("atomicOp"))
    if not operation.is_known or operation == AtomicBinOpCode.Invalid:
        raise InexpressibleError("its operation is unknown")
    if operation.label.endswith(("Min", "Max")) and len(target) == 1:
        # The operation takes its sign from the target, whose own was a guess if reflection is stripped.
        wanted = with_sign(value.kind, operation.label.startswith("I"))
        if target[0].kind is not wanted:
            raise MisfitError((type_.source, _member_name(target[0])), wanted)
    return atomic(use.state, use.call, operation.label, target, value)


def _member_name(path: Node) -> str:
    while path.form is not forms.MEMBER and path.args:
        path = path.args[0]
    return path.data if path.form is forms.MEMBER else ""


def _counter(use: Use) -> Lifted:
    name = "IncrementCounter" if use.constant("inc") == 1 else "DecrementCounter"
    return use.make(forms.method(name, Motion.EFFECT), UINT, use.resource()[0])


OPERATIONS: dict[str, Handler] = {
    "CBufferLoad": _constants,
    "CBufferLoadLegacy": _constants,
    **dict.fromkeys(("BufferLoad", "RawBufferLoad", "RawBufferVectorLoad"), _load),
    **dict.fromkeys(("BufferStore", "RawBufferStore", "RawBufferVectorStore"), _store),
    "AtomicBinOp": _atomic,
    "AtomicCompareExchange": _atomic,
    "BufferUpdateCounter": _counter,
}
