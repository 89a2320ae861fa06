"""What the code and the metadata say of a resource, as far as binding it or making it up needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dxilkit.cbuffer.elements import element_buffer
from dxilkit.cbuffer.fields import flatten
from dxilkit.cbuffer.host.dtypes import field_array, scalar_dtype, to_dtype
from dxilkit.cbuffer.loads import HeapBuffer
from dxilkit.cbuffer.model import WHOLE_ELEMENT, Layout
from dxilkit.cbuffer.stored import buffers
from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import operation_of
from dxilkit.execution.ranges import Range
from dxilkit.execution.values import DTYPES, Array, DType, unwrap
from dxilkit.ir.instructions import Call
from dxilkit.ir.values import ConstantInt
from dxilkit.spec.enums import ComponentType, ResourceKind

_LOADS = ("BufferLoad", "RawBufferLoad", "RawBufferVectorLoad", "TextureLoad")
_STORES = ("BufferStore", "RawBufferStore", "RawBufferVectorStore")


@dataclass
class Declaration:
    code: Code
    range: Range

    @cached_property
    def layout(self) -> Layout | None:
        """Of a cbuffer, or of a structured buffer's element."""
        properties, resource = self.range.properties, self.range.resource
        if properties.kind == ResourceKind.StructuredBuffer:
            handles = (self.code.handles.used_by(call) for call in self.range.calls)
            found = (element_buffer(self.code, source) for source in ([resource] if resource else handles) if source)
            return next((each.layout for each in found if each and each.layout.size == properties.stride), None)
        for buffer in buffers(self.code) if self.is_cbuffer else ():
            is_from_heap = (
                resource is None and isinstance(buffer.source, HeapBuffer) and buffer.source.size == self.size
            )
            if buffer.source is resource or is_from_heap:
                return buffer.layout
        return None

    @property
    def is_cbuffer(self) -> bool:
        """Or a tbuffer."""
        return self.range.properties.kind in (ResourceKind.CBuffer, ResourceKind.TBuffer)

    @property
    def size(self) -> int:
        """Of a cbuffer."""
        return self.range.properties.cbuffer_size

    @property
    def is_read(self) -> bool:
        return not self.range.properties.is_uav or bool(self._calls(*_LOADS))

    @property
    def is_written(self) -> bool:
        operations = filter(None, map(operation_of, self.range.calls))
        return self.range.properties.is_uav and any("effect" in operation.flags for operation in operations)

    @property
    def is_addressed(self) -> bool:
        """By texel, and not only through a sampler."""
        return self.range.properties.is_uav or bool(self._calls("TextureLoad"))

    @property
    def is_consumed(self) -> bool:
        """Whether its counter only goes down."""
        steps = [call.operands[2] for call in self._calls("BufferUpdateCounter")]
        return bool(steps) and all(isinstance(step, ConstantInt) and step.signed < 0 for step in steps)

    @property
    def lacks_64_bit_fields(self) -> bool:
        return bool(self.layout and self.layout.has_names and all(f.kind.size < 8 for f in flatten(self.layout)))

    @property
    def channels(self) -> int:
        count = self.range.properties.component_count
        return count if 1 <= count <= 4 else 4

    def element_for(self, given: DType | None) -> ComponentType:
        """The type of a texel's channels. The metadata calls one of 64 bits two `uint`s."""
        declared = self.range.resource.declared_type if self.range.resource else None
        inner = DTYPES.get(unwrap(declared.children[0])[0]) if declared and declared.children else None
        atomics = self._calls("AtomicBinOp", "AtomicCompareExchange")
        element = self.range.properties.element_type
        is_wide = any(
            dtype is not None and dtype.itemsize == 8 for dtype in (inner, *(DTYPES.get(c.type) for c in atomics))
        )
        if is_wide and (given is None or given.itemsize == 8):
            return ComponentType.U64
        return ComponentType.U32 if element.bits == 64 and given is not None and given.itemsize == 4 else element

    @cached_property
    def number_dtype(self) -> DType:
        """The type that the code takes a buffer's numbers as, if it is the same for all."""
        kinds = {field.kind for field in flatten(self.layout)} if self.layout and self.layout.has_names else set()
        if len(kinds) == 1:
            return scalar_dtype(kinds.pop())
        loaded = (call.type.children[0] for call in self._calls(*_LOADS) if call.type.children)
        stored = (call.operands[4].type for call in self._calls(*_STORES))
        dtypes = {DTYPES.get(unwrap(type_)[0], np.dtype(np.uint32)) for type_ in (*loaded, *stored)}
        return dtypes.pop() if len(dtypes) == 1 else np.dtype(np.uint32)

    def typed(self, data: Array) -> Array:
        """A buffer's bytes, with a row for each element, as the numbers that the shader has in them."""
        if not self.range.properties.stride:
            return data.reshape(-1).view(self.number_dtype)
        if self.layout and self.layout.has_names and len(self.layout.members) > 1:
            return data.view(to_dtype(self.layout))[:, 0]
        numbers = data if data.shape[1] % self.number_dtype.itemsize else data.view(self.number_dtype)
        return numbers[:, 0] if numbers.shape[1] == 1 else numbers

    def columns(self, data: Array) -> dict[str, Array]:
        """Views of a buffer's bytes, with a first axis over its elements: one for each field, or else one named ""."""
        stride, dtype = self.range.properties.stride, self.number_dtype
        if stride and self.layout and self.layout.has_names and (fields := flatten(self.layout)):
            records = data[: len(data) // stride * stride].reshape(-1, stride)
            return {each.path.removeprefix(WHOLE_ELEMENT).lstrip("."): field_array(each, records) for each in fields}
        if stride % dtype.itemsize or len(data) % max(stride, dtype.itemsize):
            return {"": data}
        return {
            "": data.view(dtype).reshape(-1, stride // dtype.itemsize) if stride > dtype.itemsize else data.view(dtype)
        }

    def _calls(self, *names: str) -> list[Call]:
        return [call for call in self.range.calls if (operation := operation_of(call)) and operation.name in names]
