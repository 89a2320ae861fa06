import pytest

import dxilkit


@pytest.mark.parametrize("source", ["float a; // ''' \\n \\", "float b; // '", "\nfloat unfinished"])
def test_the_kept_cell_opens_the_same_text(source):
    editor = dxilkit.LayoutEditor(source, "-D 'N=a b'")
    again = eval(editor._shown["cell"], {"dxilkit": dxilkit})
    assert (again.source, again.args) == (source, editor.args)
