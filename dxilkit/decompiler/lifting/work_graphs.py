"""The inputs, outputs and records of a work graph's nodes."""

from dxilkit.decompiler.declaring.work_graphs import NodeObject, node_object
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.forms import Motion
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import InexpressibleError, numeric
from dxilkit.decompiler.lifting.addresses import Address
from dxilkit.decompiler.lifting.intrinsics import motion_of
from dxilkit.decompiler.lifting.state import Handler, Lifted, Use

_METHODS = {
    "OutputComplete": "OutputComplete",
    "GetInputRecordCount": "Count",
    "FinishedCrossGroupSharing": "FinishedCrossGroupSharing",
    "NodeOutputIsValid": "IsValid",
}


def _object(use: Use) -> tuple[Node, NodeObject]:
    node = use.state.node(use.call.operands[1])
    if not isinstance(node.type, NodeObject):
        raise InexpressibleError("its handle is not that of a node's input or output")
    return node, node.type


def _scope(use: Use) -> str:
    return "Thread" if use.constant("perThread") else "Group"


def _method(use: Use) -> Lifted:
    type_ = None if use.operation.returns == "v" else numeric(use.kind)
    return use.make(forms.method(_METHODS[use.name], motion_of(use)), type_, _object(use)[0])


def _index(use: Use) -> Lifted:
    outputs, type_ = _object(use)
    return use.builder.index(outputs, use["ArrayIndex"], type_)


def _allocate(use: Use) -> Lifted:
    output, type_ = _object(use)
    name = f"{_scope(use)}NodeOutputRecords"
    records = use.make(
        forms.method(f"Get{name}", Motion.EFFECT), node_object(name, type_.record), output, use["numRecords"]
    )
    records.hint = "records"
    return records


def _increment(use: Use) -> Lifted:
    return use.make(
        forms.method(f"{_scope(use)}IncrementOutputCount", Motion.EFFECT), None, _object(use)[0], use["count"]
    )


def _record(use: Use) -> Lifted:
    records, type_ = _object(use)
    record = use.make(forms.method("Get"), type_.record, records, *[use["arrayIndex"]] * type_.is_indexed)
    record.is_place = True
    return Address(record)


OPERATIONS: dict[str, Handler] = {
    **dict.fromkeys(_METHODS, _method),
    **dict.fromkeys(("AnnotateNodeHandle", "AnnotateNodeRecordHandle"), lambda use: _object(use)[0]),
    "CreateNodeInputRecordHandle": lambda use: use.state.object(f"in{use.constant('MetadataIdx')}"),
    "CreateNodeOutputHandle": lambda use: use.state.object(f"out{use.constant('MetadataIdx')}"),
    "IndexNodeHandle": _index,
    "AllocateNodeOutputRecords": _allocate,
    "IncrementOutputCount": _increment,
    "GetNodeRecordPtr": _record,
}
