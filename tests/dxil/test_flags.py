import pytest

from dxilkit.ir import types
from dxilkit.spec.flags import CHECKED_FLAGS, Feature, ShaderFlag, bit_names, features_of
from tests.support import corpus
from tests.support.snippets import call, code_of, handle, module

UAV = 0x1000
HEAP = "ResourceDescriptorHeapIndexing"


def needed(*body, **options):
    return set(bit_names(ShaderFlag, code_of(module(*body, **options)).requirements.flags)) - {HEAP}


def needs_of(name, *body, **options):
    code = code_of(module(*body, **options))
    return code.requirements.functions[code.functions[name]]


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        ("fadd double 1.0, 2.0", "EnableDoublePrecision"),
        ("fptosi double 1.0 to i32", "EnableDoublePrecision EnableDoubleExtensions"),
        ("fadd <2 x double> zeroinitializer, zeroinitializer", ""),
        ("trunc i64 1 to i16", "Int64Ops LowPrecisionPresent"),
        (call("Msad", types.I32), "EnableMSAD"),
        (call("WaveIsFirstLane"), "WaveOps"),
        (call("Sample", offset0="%n"), "AdvancedTextureOps"),
        (call("Sample", clamp=0.0), ""),
        (f"{handle('h', 'Texture2D', UAV)}\n{call('TextureLoad', srv='%h')}", "UAVLoadAdditionalFormats"),
        (f"{handle('h', 'Texture2D', UAV, 0x109)}\n{call('TextureLoad', srv='%h')}", ""),
        (
            f"{handle('h', 'TypedBuffer', UAV, 0x107)}\n{call('AtomicBinOp', types.I64, handle='%h')}",
            "Int64Ops AtomicInt64OnTypedResource AtomicInt64OnHeapResource",
        ),
        (f"{call('Sample')}\n{call('SampleCmpGrad')}", "SampleCmpGradientOrBias"),
        (f"{call('SampleCmpGrad')}\n{call('Sample')}", ""),
    ],
)
def test_what_instructions_need(body, flags):
    assert needed(body) == set(flags.split())


@pytest.mark.parametrize(
    ("body", "flag", "first"),
    [
        (call("AttributeAtVertex"), "Barycentrics", 6),
        (call("Sample", clamp=1.0), "TiledResources", 8),
        (handle("h", "Texture2DMS", UAV), "WriteableMSAATextures", 8),
        (call("WriteSamplerFeedback"), "SamplerFeedback", 9),
    ],
)
def test_older_validators_overlook_some_flags(body, flag, first):
    assert needed(body, validator=first - 1) == set()
    assert needed(body, validator=first) == {flag}


def test_the_first_validator_counts_every_uav_load():
    body = handle("h", "RawBuffer", UAV), call("BufferLoad", srv="%h")
    assert (needed(*body, validator=0), needed(*body, validator=1)) == ({"UAVLoadAdditionalFormats"}, set())


def test_a_flag_names_the_first_instruction_that_needs_it():
    code = code_of(module("%a = fadd double 1.0, 2.0", "%b = fdiv double %a, %a", "%c = fdiv double %b, %b"))
    causes = {flag.name: cause.instruction.name for flag, cause in code.requirements.causes.items()}
    assert causes == {"EnableDoublePrecision": "a", "EnableDoubleExtensions": "b"}


@pytest.mark.parametrize(("validator", "model", "has_derivatives"), [(7, (6, 0), False), (8, (6, 6), True)])
def test_needs_reach_callers_through_a_cycle(validator, model, has_derivatives):
    helpers = f"""
        define void @outer() {{\ncall void @inner()\nret void\n}}
        define void @inner() {{\n{call("DerivFineX")}\ncall void @outer()\nret void\n}}"""
    needs = needs_of("main", "call void @outer()", tail=helpers, profile="lib_6_6", validator=validator)
    assert (needs.min_model, needs.stages) == (model, {"cs"})
    assert (ShaderFlag.UsesDerivatives in needs.flags) == has_derivatives


@pytest.mark.parametrize(
    ("memory", "semantics", "model", "stages"),
    [
        (1, 4, (6, 0), None),
        (15, 4, (6, 0), None),
        (1, 0, (6, 8), None),
        (2, 1, (6, 0), "lib cs ms as node"),
        (4, 0, (6, 8), "lib node"),
        (1, 8, (6, 9), "lib raygeneration"),
    ],
)
def test_a_barrier_limits_a_library_function(memory, semantics, model, stages):
    barrier = call("BarrierByMemoryType", MemoryTypeFlags=memory, SemanticFlags=semantics)
    needs = needs_of("main", barrier, profile="lib_6_9", entry=None)
    assert needs.min_model == model
    assert needs.stages == set(stages.split()) if stages else needs.stage_mask == 0xFFFF


@pytest.mark.parametrize("name", ["res_rasterizer_ordered", "tex_advanced_sm67", "res_many_uavs", "atomic_64bit"])
def test_flags_equal_those_that_dxc_declared(name):
    code = code_of(corpus.listing(f"valid/{name}"))
    assert code.requirements.flags & CHECKED_FLAGS == code.program.flags & CHECKED_FLAGS != 0


def test_features_follow_from_flags():
    low = ShaderFlag.LowPrecisionPresent
    assert features_of(low | ShaderFlag.EnableMSAD) == Feature.MinimumPrecision | Feature.ShaderExtensions
    assert features_of(low | ShaderFlag.UseNativeLowPrecision) == Feature.NativeLowPrecision
    assert bit_names(ShaderFlag, 1 << 36 | 4) == ["EnableDoublePrecision", "bit 36"]
