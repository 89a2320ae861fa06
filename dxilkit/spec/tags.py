"""The tags in DXIL's metadata, whose lists of properties are pairs of a tag and a value."""

from enum import IntEnum


class EntryTag(IntEnum):
    """An entry point's properties."""

    FLAGS = 0
    GEOMETRY = 1
    DOMAIN = 2
    HULL = 3
    THREAD_GROUP = 4
    AUTO_BINDING_SPACE = 5
    RAY_PAYLOAD_SIZE = 6
    RAY_ATTRIBUTE_SIZE = 7
    SHADER_KIND = 8
    MESH = 9
    AMPLIFICATION = 10
    WAVE_SIZE = 11
    ROOT_SIGNATURE = 12
    NODE_LAUNCH = 13
    NODE_IS_PROGRAM_ENTRY = 14
    NODE_ID = 15
    NODE_LOCAL_ROOT_TABLE_INDEX = 16
    NODE_SHARES_INPUT_OF = 17
    NODE_DISPATCH_GRID = 18
    NODE_MAX_RECURSION_DEPTH = 19
    NODE_INPUTS = 20
    NODE_OUTPUTS = 21
    NODE_MAX_DISPATCH_GRID = 22
    WAVE_SIZE_RANGE = 23
    GROUP_SHARED_LIMIT = 24


class NodePortTag(IntEnum):
    """A node's input or output."""

    OUTPUT_ID = 0
    FLAGS = 1
    RECORD_TYPE = 2
    MAX_RECORDS = 3
    MAX_RECORDS_SHARED_WITH = 4
    ARRAY_SIZE = 5
    ALLOWS_SPARSE_NODES = 6


class NodeRecordTag(IntEnum):
    """The record type of a node's input or output."""

    SIZE = 0
    DISPATCH_GRID = 1
    ALIGNMENT = 2


class ResourceTag(IntEnum):
    """The properties of an SRV or a UAV."""

    ELEMENT_TYPE = 0
    STRIDE = 1
    FEEDBACK_TYPE = 2
    ATOMIC64 = 3
    REORDER_COHERENT = 4


class CBufferTag(IntEnum):
    """A cbuffer's properties."""

    IS_TBUFFER = 0


class ElementTag(IntEnum):
    """A signature element's properties."""

    STREAM = 0
    SYMBOL = 1
    DYNAMIC_MASK = 2
    USED_MASK = 3


class AnnotationsTag(IntEnum):
    """What a list of annotations describes."""

    STRUCTS = 0
    FUNCTIONS = 1


class StructTag(IntEnum):
    """A struct's properties."""

    TEMPLATE_ARGUMENTS = 0


class TemplateArgumentTag(IntEnum):
    """What a template argument is."""

    TYPE = 0
    NUMBER = 1


class FieldTag(IntEnum):
    """The annotation of a member or a parameter."""

    SNORM = 0
    UNORM = 1
    MATRIX = 2
    OFFSET = 3
    SEMANTIC = 4
    INTERPOLATION = 5
    NAME = 6
    COMPONENT_TYPE = 7
    PRECISE = 8
    USED = 9
    RESOURCE_PROPERTIES = 10
    BITFIELDS = 11
    BIT_WIDTH = 12
    VECTOR_SIZE = 13


class PayloadFieldTag(IntEnum):
    """The annotation of a ray payload's member."""

    ACCESS = 0
