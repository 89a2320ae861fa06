import pytest

import dxilkit
from dxilkit.cli.main import main
from tests.support import corpus
from tests.support.snippets import call, module
from tests.support.tables import rows

SKIPPED = ("br", "ret")


def test_each_line_knows_its_instructions():
    shader = dxilkit.sample("pbr")
    source, instructions = shader.decompile(), shader.instructions
    assert "".join(f"{text}\n" for text in source.lines["text"]) == source.text
    held = source.lines.explode("instructions").dropna()
    assert set(instructions.loc[~instructions["opcode"].isin(SKIPPED), "instruction"]) <= set(held["instructions"])
    samples = instructions.loc[instructions["dx_op"] == "Sample", "instruction"]
    assert held.loc[held["instructions"].isin(samples), "text"].str.contains(".Sample(", regex=False).all()


def test_it_shows_in_colour_and_as_text():
    source = dxilkit.sample("pbr").decompile()
    assert '<span class="dk-t-operation">normalize</span>' in source._repr_html_()
    assert "Texture2D&lt;float4&gt;" in source._repr_html_()
    assert "lines of declarations" in source._repr_html_()
    assert repr(source) + "\n" == source.text


def test_saving_replaces_nothing_unasked(tmp_path):
    source, path = dxilkit.sample("blur").decompile(), tmp_path / "blur.hlsl"
    source.save(path)
    assert path.read_text(encoding="utf-8") == source.text
    with pytest.raises(FileExistsError):
        source.save(path)


def test_a_diff_has_only_the_line_that_changed():
    change = dxilkit.diff(dxilkit.sample("dropped_index_fixed"), dxilkit.sample("dropped_index_broken")).decompile()
    lines = "level[localIndex] = gain[localIndex] * master;", "level[localIndex] = gain[0] * master;"
    assert rows(change.lines, "before", "after") == [lines]
    assert f"-    {lines[0]}\n+    {lines[1]}" in repr(change)
    assert "<mark>" in change._repr_html_()


def _sums(*values, last):
    steps = [f"%{name} = {call('Sin', value=value)}" for name, value in values]
    uses = [
        f"%{name}.test = fcmp fast olt float %{name}, 0.5\n{call('Discard', condition=f'%{name}.test')}"
        for name, _ in values
    ]
    again = [each.replace(".test", ".again").replace("olt", "ogt") for each in uses]
    end = f"%end = fcmp fast oeq float %{last}, 0.0\n{call('Discard', condition='%end')}"
    return dxilkit.parse(module(*steps, *uses, *again, end))


def test_a_diff_ignores_renumbered_variables_but_not_swapped_ones():
    a, b = ("a", 1.0), ("b", 2.0)
    added = dxilkit.diff(_sums(a, b, last="b"), _sums(("first", 3.0), a, b, last="b")).decompile().lines
    assert not added["before"].str.contains("==").any()
    swapped = dxilkit.diff(_sums(a, b, last="b"), _sums(a, b, last="a")).decompile().lines
    assert rows(swapped, "before", "after") == [("if (sine2 == 0.0) discard;", "if (sine == 0.0) discard;")]


def test_the_commands(capsys, tmp_path):
    path, incomplete = corpus.path("valid/demo_blur_cs"), tmp_path / "odd.ll"
    assert main(["decompile", str(path)]) == 0
    assert capsys.readouterr().out == dxilkit.load(path).decompile().text
    incomplete.write_text(module(f"%t = {call('TempRegLoad', index=3)}"), encoding="utf-8")
    assert main(["decompile", str(incomplete)]) == 1
    assert "incomplete" in capsys.readouterr().err
    assert main(["diff", "--hlsl", str(path), str(corpus.path("valid/minimal_cs"))]) == 1
    assert "\n-groupshared " in capsys.readouterr().out
