import gc
import weakref

from dxilkit.ir import types


def test_only_types_that_any_module_could_have_outlive_their_users():
    struct = types.named_struct("own")
    plain = weakref.ref(types.function(types.FLOAT, (types.I32, types.vector(types.HALF, 7))))
    own = weakref.ref(types.function(types.VOID, (types.pointer(types.array(struct, 2)),)))
    del struct
    gc.collect()
    assert plain() is not None
    assert own() is None
