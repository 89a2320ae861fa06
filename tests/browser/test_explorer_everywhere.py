"""The explorer with large and hostile shaders, beside another, in both themes, and without a kernel."""

from playwright.sync_api import expect

from tests.browser.lab import CELL_WIDTH
from tests.browser.window import Window
from tests.support import corpus, dxc
from tests.support.ir_samples import HOSTILE, chain, hostile_names

_CUT_OFF = """root => [...root.querySelectorAll(':is(.dk-tools, .dk-tabs) :is(button, select, input)')]
    .filter(each => each.getBoundingClientRect().right
        > each.closest('.dk-tools, .dk-tabs').getBoundingClientRect().right)
    .map(each => each.textContent)"""
_RECORD_PROGRESS = """output => {
    const bar = output.querySelector('.dk-progress');
    window.said = new Set();
    new MutationObserver(() => said.add(bar.textContent)).observe(bar, {childList: true});
}"""


def test_a_long_function_keeps_few_rows_and_blocks_in_the_page(notebook):
    window = Window.of_text(notebook, chain(5000))
    window.open("cfg")
    window.select("function='f', block=4000")
    expect(window.lines("current")).to_contain_text("%b4000:")
    expect(window.blocks("current")).to_have_attribute("data-subject", "4000")
    assert window.lines().count() < 100 and window.blocks().count() < 100
    window.listing.evaluate("rows => rows.scrollTop = rows.scrollHeight")
    expect(window.lines().last).to_contain_text("element properties")


def test_hostile_names_stay_text(notebook):
    window = Window.of_text(notebook, hostile_names())
    for name in HOSTILE:
        window.select(f"function={name!r}, instruction=1")
        expect(window.root.get_by_label("Function", exact=True)).to_contain_text(name)
    for view in notebook.evaluate("explorer.views"):
        expect(window.open(view)).not_to_contain_text("Loading")
    window.open("resources").get_by_text(HOSTILE[2]).click()
    expect(window.details).to_contain_text(HOSTILE[2])
    window.open("functions").locator(".dk-node", has_text=HOSTILE[1]).click()
    expect(window.details).to_contain_text(HOSTILE[1])
    assert window.selected("function") == HOSTILE[1]
    window.open("cfg")
    expect(window.blocks()).to_have_count(2)
    expect(notebook.page.locator(".jp-OutputArea :is(script, img)")).to_have_count(0)


def test_two_explorers_are_apart_but_a_split_off_view_is_linked(notebook):
    first = Window(notebook, "dxilkit.sample('triangle_ps').explore()", "first")
    second = Window(notebook, "first.shader.explore()", "second")
    alone = Window(notebook, "first.view('resources')", "alone")
    first.line("%6 = Sample").locator("i").click()
    second.line("%16 = fmul").locator("i").click()
    expect(second.details).to_contain_text("fmul")
    expect(first.lines("current")).to_contain_text("Sample")
    expect(alone.root.locator(".dk-selected")).to_have_count(2)
    assert (first.selected("instruction"), second.selected("instruction")) == (5, 15)


def test_follows_the_theme_and_fits_the_cell(notebook):
    window = Window(notebook, "dxilkit.sample('pbr').explore()")
    assert CELL_WIDTH - 30 < window.root.bounding_box()["width"] <= CELL_WIDTH
    for theme, colour in (("dark", "rgb(17, 17, 17)"), ("light", "rgb(255, 255, 255)")):
        notebook.set_theme(theme)
        expect(window.root).to_have_css("background-color", colour)
        expect(window.blocks().first.locator(".dk-body")).to_have_css("fill", colour)
    window.root.evaluate("root => root.style.cssText += '--vscode-editor-background: #123'")
    expect(window.root).to_have_css("background-color", "rgb(17, 34, 51)")


def test_start_page_opens_samples_and_uploads(notebook):
    output = notebook.run("page = dxilkit.explore()\npage")
    title, upload = output.locator(".dk-title-bar"), output.locator("input[type=file]")
    output.get_by_label("Sample").select_option("mandelbrot")
    expect(title).to_contain_text("cs_6_0")
    # Larger than one message may be.
    text = corpus.listing("valid/demo_triangle_ps").encode() + (b";" + b"x" * 999_999 + b"\n") * 11
    output.evaluate(_RECORD_PROGRESS)
    upload.set_input_files({"name": "my shader.ll", "mimeType": "text/plain", "buffer": text})
    expect(output.locator(".dk-title-bar", has_text="my shader.ll")).to_be_visible()
    expect(output.locator("progress")).to_have_count(0)
    said = notebook.page.evaluate("() => [...window.said]")
    assert "Sending my shader.ll\u2026" in said and "Opening my shader.ll\u2026" in said
    assert notebook.evaluate("page.shader.stage") == "ps"
    upload.set_input_files({"name": "empty.dxil", "mimeType": "application/octet-stream", "buffer": b""})
    expect(output.get_by_role("alert")).to_contain_text("empty")


def test_magics_show_their_results(notebook):
    notebook.run("%load_ext dxilkit")
    expect(notebook.run("%%cbuffer\ncbuffer C { float3 a; float2 b; };").locator('g[data-field="b"]')).to_be_visible()
    report = notebook.run(f"%%dxil\n{corpus.listing('rules/InstrNoUDivByZero-a')}")
    expect(report.locator('[data-status="failed"]').first).to_contain_text("Instr.NoUDivByZero")


@dxc.needs_dxc
def test_compiler_errors_show_beside_the_source(lab, notebook):
    notebook.run("%reload_ext dxilkit")
    cell = f'%%hlsl -T ps_6_0 --compiler "{dxc.launcher(lab.folder)}"\nfloat4 main() : SV_Target {{ return missing; }}'
    output = notebook.run(cell, may_fail=True)
    expect(output.locator(".dk-refused").first).to_contain_text("return missing")
    expect(output).not_to_contain_text("Traceback")


def test_tabs_toolbars_and_names_fit_beside_the_file_browser(notebook):
    window = Window.of_sample(notebook, "pbr")
    with notebook.narrow():
        notebook.page.wait_for_function("root => root.clientWidth < 560", arg=window.root.element_handle())
        for view in notebook.evaluate("explorer.views"):
            expect(window.open(view)).not_to_contain_text("Loading")
            assert window.root.evaluate(_CUT_OFF) == [], view
        assert window.root.get_by_role("tablist").bounding_box()["height"] < 60
        for view in ("resources", "overview"):
            assert window.open(view).get_by_text("baseColourMap").bounding_box()["height"] < 20


def test_views_read_well_in_a_notebook_that_is_not_trusted(notebook):
    # This one's stylesheet stays in the page.
    notebook.run("shader = dxilkit.sample('pbr')\nshader.cfg()")
    expected = {
        "shader.cfg()": "%136: 24 instructions",
        "shader.cbuffer('Frame')": "lightCount  uint",
        "shader.listing()": "\n    0 %1 ",
        "shader": "WORLDPOS float3, row 1",
    }
    for index, (cell, text) in enumerate(expected.items(), 2):
        assert text not in notebook.run(cell).inner_text()
        output = notebook.distrust(index)
        expect(output).to_contain_text(" ".join(text.split()))
        expect(output.locator(".jp-RenderedHTML :is(svg, style)")).to_have_count(0)
        shown = output.inner_text()
        assert text in shown and max(map(len, shown.split())) < 40


def test_after_a_restart_and_without_a_kernel(lab):
    with lab.notebook() as notebook:
        notebook.run("import dxilkit")
        window = Window.of_sample(notebook, "pbr")
        expect(notebook.outputs(2).locator(".dk-fallback")).to_be_hidden()
        editor = notebook.run("dxilkit.layout('float first;').edit()")
        editor.get_by_label("HLSL").fill("float2 typedLater; // it's \\ kept")
        expect(editor.locator(".dk-fallback")).to_contain_text("typedLater")
        # Only up to here: with no kernel at all, JupyterLab's own widget manager may log an error.
        assert notebook.problems == []
        notebook.restart_kernel()
        expect(window.root.locator(".dk-state")).to_contain_text("Run this cell again")
        expect(editor.get_by_role("status")).to_contain_text("Copy your text")
        notebook.save_and_reopen_without_kernel()
        expect(notebook.outputs(2).locator(".dk-fallback").get_by_text("baseColourMap")).to_be_visible()
        expect(notebook.outputs(2).locator(".jp-OutputArea-child:visible")).to_have_count(1)
        assert "float2 typedLater;" in notebook.outputs(3).inner_text()
        expect(notebook.outputs(3).locator(".jp-OutputArea-child:visible")).to_have_count(1)
