"""Type, function and ray payload annotations."""

from dxilkit.dxil.metadata.fields import Fields, MetadataError, Reading
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_annotations import (
    FieldAnnotation,
    FunctionAnnotation,
    MatrixShape,
    ParameterAnnotation,
    PayloadQualifiers,
    StructAnnotation,
)
from dxilkit.errors import Fault
from dxilkit.ir.module import Function
from dxilkit.ir.types import StructType
from dxilkit.ir.values import ConstantAggregate, int_value
from dxilkit.spec.enums import ComponentType, InterpolationMode, MatrixOrientation, ParameterQualifier
from dxilkit.spec.tags import AnnotationsTag, FieldTag, PayloadFieldTag, StructTag, TemplateArgumentTag

_PAYLOAD_ACCESS_BITS = 0x3333


def read_type_annotations(reading: Reading, program: Program, *, of_structs_only: bool = False) -> None:
    nodes = program.module.named_metadata.get("dx.typeAnnotations", [])
    if len(nodes) > 2:
        message = f"dx.typeAnnotations has {len(nodes)} lists, but only one of structs and one of functions exist"
        program.annotation_faults.append(Fault(message))
    for node in nodes:
        with reading.surviving(program.annotation_faults):
            pairs = Fields(reading, node, "a list in dx.typeAnnotations")
            is_of_structs = pairs.integer(0, "tag") == AnnotationsTag.STRUCTS
            if is_of_structs or not of_structs_only:
                _read_list(pairs, is_of_structs, program)


def _read_list(pairs: Fields, is_of_structs: bool, program: Program) -> None:
    for at in range(1, len(pairs), 2):
        with pairs.reading.surviving(program.annotation_faults):
            if is_of_structs:
                struct = _struct_type(pairs, at)
                fields = Fields(pairs.reading, pairs.at(at + 1, "annotation"), f"the annotation of {struct}")
                program.struct_annotations[struct] = _struct(fields, struct)
                continue
            function = pairs.value(at, "annotated function")
            if not isinstance(function, Function):
                raise pairs.wrong(at, "annotated function", "a function")
            what, count = f"the annotation of function '{function.name}'", len(function.arguments) + 1
            fields = Fields(pairs.reading, pairs.at(at + 1, "annotation"), what, count)
            result, *parameters = (_parameter(fields.child(each, f"parameter {each}", 3)) for each in range(count))
            program.function_annotations[function] = FunctionAnnotation(function, result, parameters)


def _struct_type(fields: Fields, at: int) -> StructType:
    struct = fields.value(at, "annotated type").type
    if not isinstance(struct, StructType):
        raise fields.wrong(at, "annotated type", "a constant of a struct type")
    return struct


def _struct(fields: Fields, struct: StructType) -> StructAnnotation:
    count = 0 if len(fields) == 1 else len(struct.members)
    if len(fields) not in (count + 1, count + 2):
        message = f"{fields.what} must have a size and {count} fields, but has {len(fields)} operands"
        raise MetadataError(message, fields.node)
    annotation = StructAnnotation(struct, fields.integer(0, "size"))
    annotation.fields = [_field(fields.child(each + 1, f"field {each}")) for each in range(count)]
    if len(fields) == count + 2 and (extras := fields.optional(count + 1, "properties")):
        for tag, at in extras.tagged():
            if tag == StructTag.TEMPLATE_ARGUMENTS:
                _read_template_arguments(extras.child(at, "template argument list"), annotation)
            else:
                extras.note_unknown(tag)
    return annotation


def _read_template_arguments(arguments: Fields, annotation: StructAnnotation) -> None:
    for each in range(len(arguments)):
        argument = arguments.child(each, f"argument {each}")
        match argument.integer(0, "tag"):
            case TemplateArgumentTag.TYPE:
                annotation.template_arguments.append(argument.value(1, "type").type)
            case TemplateArgumentTag.NUMBER:
                annotation.template_arguments.append(argument.signed(1, "number", 64))
            case tag:
                argument.note_unknown(tag)


def _parameter(fields: Fields) -> ParameterAnnotation:
    qualifier = ParameterQualifier(fields.integer(0, "qualifier"))
    return ParameterAnnotation(qualifier, _field(fields.child(1, "field")), fields.integers(2, "semantic index list"))


def _field(fields: Fields) -> FieldAnnotation:
    field = FieldAnnotation()
    for tag, at in fields.tagged():
        if tag == FieldTag.BITFIELDS:
            listed = fields.child(at, "bitfield list")
            field.bitfields = [_bitfield(listed.child(each, f"bitfield {each}")) for each in range(len(listed))]
        else:
            _read_field_property(fields, tag, at, field)
    return field


def _bitfield(fields: Fields) -> FieldAnnotation:
    field = FieldAnnotation()
    for tag, at in fields.tagged():
        _read_field_property(fields, tag, at, field)
    return field


def _read_field_property(fields: Fields, tag: int, at: int, field: FieldAnnotation) -> None:
    match tag:
        case FieldTag.MATRIX:
            shape = fields.child(at, "matrix shape", 3)
            orientation = MatrixOrientation(shape.integer(2, "orientation"))
            field.matrix = MatrixShape(shape.integer(0, "row count"), shape.integer(1, "column count"), orientation)
        case FieldTag.OFFSET:
            field.offset = fields.integer(at, "offset")
        case FieldTag.SEMANTIC:
            field.semantic = fields.text(at, "semantic")
        case FieldTag.INTERPOLATION:
            field.interpolation = InterpolationMode(fields.integer(at, "interpolation mode", 8))
        case FieldTag.NAME:
            field.name = fields.text(at, "name")
        case FieldTag.COMPONENT_TYPE:
            field.component_type = ComponentType(fields.integer(at, "component type"))
        case FieldTag.PRECISE:
            field.is_precise = fields.flag(at, "precise flag")
        case FieldTag.USED:
            field.is_used = fields.flag(at, "used flag")
        case FieldTag.RESOURCE_PROPERTIES:
            words = fields.value(at, "resource properties")
            numbers = (
                [int_value(word) or 0 for word in words.operands[:2]] if isinstance(words, ConstantAggregate) else []
            )
            field.resource_properties = (numbers[0], numbers[1]) if len(numbers) == 2 else (0, 0)
        case FieldTag.BIT_WIDTH:
            field.bit_width = fields.integer(at, "bit width")
        case FieldTag.VECTOR_SIZE:
            field.vector_size = fields.integer(at, "vector size")
        case _:
            fields.note_unknown(tag)


def read_payload_annotations(reading: Reading, program: Program) -> None:
    nodes = program.module.named_metadata.get("dx.dxrPayloadAnnotations")
    if nodes is None:
        return
    if not program.model_at_least(6, 6) and program.validator_version != (0, 0):
        reading.unknown.append(Fault("dx.dxrPayloadAnnotations needs shader model 6.6"))
    for node in nodes:
        with reading.surviving(program.annotation_faults):
            record = Fields(reading, node, "a record of dx.dxrPayloadAnnotations")
            if record.integer(0, "tag") != AnnotationsTag.STRUCTS:
                raise record.wrong(0, "tag", "0")
            for at in range(1, len(record), 2):
                struct = _struct_type(record, at)
                fields = record.child(at + 1, f"field list for {struct}", len(struct.members))
                program.payload_qualifiers[struct] = [
                    _qualifiers(fields.child(each, f"field {each}")) for each in range(len(fields))
                ]


def _qualifiers(fields: Fields) -> PayloadQualifiers:
    mask = 0
    for tag, at in fields.tagged():
        if tag != PayloadFieldTag.ACCESS:
            fields.note_unknown(tag)
            continue
        mask = fields.integer(at, "access mask")
        if mask & ~_PAYLOAD_ACCESS_BITS:
            fields.note(f"bits {mask & ~_PAYLOAD_ACCESS_BITS:#x} of {fields.what} have no meaning")
    return PayloadQualifiers(mask & _PAYLOAD_ACCESS_BITS)
