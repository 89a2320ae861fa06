"""Each link between the explorer's views, by mouse, by keyboard and from Python."""

import re

from playwright.sync_api import expect

from tests.browser.window import Window


def test_value_marks_its_definition_and_uses(notebook):
    window = Window.of_sample(notebook, "triangle_ps")
    expect(window.line("Sample.f32").locator(".dk-t-operation")).to_have_attribute(
        "title", re.compile("Samples a texture")
    )
    operand = window.line("%8 = extractvalue").locator('[data-value="%6"]')
    operand.click()
    expect(window.lines("definition")).to_contain_text("%6 = Sample")
    expect(window.lines("linked")).to_contain_text(["%7 =", "%8 =", "%9 =", "%10 ="])
    expect(window.listing.locator(".dk-same")).to_have_count(5)
    assert (window.selected("value"), window.selected("instruction")) == ("%6", 7)
    operand.dblclick()
    expect(window.lines("current")).to_contain_text("%6 = Sample")


def test_block_selects_its_instructions_and_source_lines(notebook):
    window = Window.of_corpus(notebook, "valid/debug_scopes_od_cs")
    window.pane("cfg").get_by_text("Fit").click()
    window.pane("cfg").locator('.dk-node[data-subject="2"]').click()
    expect(window.details).to_contain_text("block 2,")
    rows = "explorer.shader.instructions.query('block == 2')"
    expect(window.lines("linked")).to_have_count(notebook.evaluate(f"len({rows})") + 1)
    lines = notebook.evaluate(
        f"sorted(set({rows}.loc[lambda each: ~each.text.str.contains('@llvm.dbg.')].source_line.dropna().tolist()))"
    )
    assert lines
    expect(window.open("source").locator(".dk-linked > i")).to_have_text([str(line) for line in lines])


def test_source_line_and_instruction_lead_to_each_other(notebook):
    window = Window.of_sample(notebook, "debug_fog")
    source = window.open("source")
    source.locator(".dk-row", has_text="float thickness").locator("i").click()
    code = "explorer.shader.instructions.query('source_line == 12').text.str.contains('@llvm.dbg.')"
    expect(window.related).to_have_count(notebook.evaluate(f"int((~{code}).sum())"))
    expect(window.lines("linked").first).to_be_in_viewport()
    window.pane("listing").get_by_placeholder("Search").fill("StoreOutput.f32(")
    window.lines("match").first.locator("i").click()
    expect(source.locator(".dk-linked")).to_contain_text("return float4(")


def test_field_and_resource_list_their_instructions(notebook):
    window = Window.of_sample(notebook, "pbr")
    cbuffers = window.open("cbuffers")
    cbuffers.locator('g[data-field="probeMips"]').click()
    expect(window.related).to_contain_text(["CBufferLoadLegacy", "Frame.probeMips"])
    window.related.last.click()
    expect(window.lines("current")).to_contain_text("Frame.probeMips")
    assert window.selected("field") == "probeMips"
    window.open("resources").get_by_text("normalMap").click()
    expect(window.related).to_contain_text(["CreateHandle", "Sample"])
    assert window.selected("resource") == "normalMap"
    window.select("instruction=19")
    expect(window.pane("resources").locator(".dk-selected")).to_contain_text(["aniso", "baseColourMap"])


def test_finding_jumps_to_its_instruction_and_marks_its_block(notebook):
    window = Window.of_corpus(notebook, "rules/InstrNoUDivByZero-a")
    report = window.open("validation")
    report.locator("[data-finding] .dk-message").first.click()
    expect(window.lines("current")).to_contain_text("udiv")
    expect(window.lines("current").locator(".dk-error")).to_have_attribute("title", re.compile("NoUDivByZero"))
    rules = report.locator("[data-rule]:visible")
    report.get_by_label("Category").select_option("Flow")
    expect(rules).to_have_count(notebook.evaluate("int((explorer.shader.validate().rules.category == 'Flow').sum())"))
    report.get_by_placeholder("Filter rules").fill("Flow.Reducible")
    expect(rules).to_have_count(1)
    rules.locator("summary").click()
    expect(rules.locator(".dk-explanation")).to_be_visible()
    report.get_by_label("Status").select_option("failed")
    expect(rules).to_have_count(0)
    window.open("cfg")
    expect(window.blocks("faulty")).to_have_attribute("data-subject", str(window.selected("block")))


def test_keyboard(notebook):
    window = Window.of_sample(notebook, "triangle_ps")
    window.line("%16 = fmul").locator("i").click()
    press = notebook.page.keyboard.press
    steps = [
        ("ArrowDown", window.details, "%17 = fmul"),
        ("ArrowRight", window.related.first, "%13 = extractvalue"),
        ("Enter", window.details, "%13 = extractvalue"),
        ("Backspace", window.details, "%17 = fmul"),
        ("ArrowUp", window.details, "%16 = fmul"),
        ("u", window.details, "StoreOutput"),
        ("t", window.lines("current"), "@dx.op.storeOutput.f32"),
        ("End", window.details, "used components"),
        ("Escape", window.details, "every view follows"),
    ]
    for key, place, text in steps:
        press(key)
        expect(place).to_contain_text(text)
    # In the notebook these would add and delete cells.
    notebook.page.keyboard.type("bbdd/loadinput.f32(i32 4\n\n")
    expect(window.lines("current")).to_contain_text("%5 =")
    expect(window.pane("listing")).to_contain_text("2 of 2")
    expect(notebook.page.locator(".jp-Cell")).to_have_count(2)
    window.root.get_by_role("tab", name="Listing").press("ArrowLeft")
    expect(window.pane("overview")).to_contain_text("Material")


def test_python_sets_and_observes(notebook):
    window = Window.of_sample(notebook, "pbr")
    notebook.run("heard = []\nexplorer.observe(lambda change: heard.append(change.new.block), 'selection')")
    window.select("block=3")
    expect(window.blocks("current")).to_have_attribute("data-subject", "3")
    expect(window.lines("current")).to_contain_text("%160:")
    window.pane("cfg").locator('.dk-node[data-subject="1"]').click()
    expect(window.details).to_contain_text("block 1,")
    assert notebook.evaluate("heard") == [3, 1]
    notebook.run("explorer.tab = 'signatures'")
    expect(window.pane("signatures")).to_contain_text("SV_Target")
    window.open("container").get_by_text("input signature").click()
    expect(window.pane("container").get_by_text("WORLDPOS").first).to_be_visible()


def test_graph_controls(notebook):
    window = Window(notebook, "dxilkit.sample('pbr').explore('cfg')")
    graph, surface = window.pane("cfg"), window.root.locator(".dk-surface")
    graph.locator('[data-instruction="7"]').first.click()
    expect(window.details).to_contain_text("instruction 7")
    graph.get_by_text("Code", exact=True).click()
    expect(graph.locator("[data-instruction]")).to_have_count(0)
    fitted = surface.bounding_box()
    graph.get_by_role("button", name="+").click()
    assert surface.bounding_box()["width"] > fitted["width"] * 1.2
    graph.get_by_text("Fit").click()
    mouse = notebook.page.mouse
    mouse.move(fitted["x"], fitted["y"] + 50)
    mouse.down()
    mouse.move(fitted["x"] + 40, fitted["y"] + 50)
    mouse.up()
    assert round(surface.bounding_box()["x"] - fitted["x"]) == 40
    graph.get_by_label("Shade blocks").select_option("arithmetic")
    expect(window.blocks().first).to_have_attribute("style", re.compile("heat: 60%"))
    graph.get_by_text("Fold loops").click()
    window.blocks("node-folded").click()
    expect(window.blocks()).to_have_count(7)
    graph.get_by_text("Dominators").click()
    expect(graph.locator(".dk-link")).to_have_count(6)


def test_functions_and_call_graph(notebook):
    window = Window.of_corpus(notebook, "valid/debug_od_lib")
    functions = window.open("functions")
    functions.locator(".dk-node", has_text="advance").click()
    expect(functions.locator(".dk-row.dk-current")).to_contain_text("advance")
    window.root.get_by_label("Function", exact=True).select_option(label="pull")
    expect(functions.locator(".dk-node.dk-current")).to_have_text("pull")
    window.open("listing")
    expect(window.lines("current")).to_contain_text("?pull@@")


def test_bitstream_follows_and_leads_to_instructions(notebook):
    window = Window.of_sample(notebook, "pbr")
    tree = window.open("bitstream")
    tree.locator("summary", has_text="TYPE").click()
    expect(tree.locator("[data-bit]").first).to_be_visible()
    window.select("instruction=200")
    bit = notebook.evaluate("int(explorer.shader.instructions.bit[200])")
    expect(tree.locator(".dk-selected")).to_have_attribute("data-bit", str(bit))
    tree.locator(".dk-selected + [data-bit]").click()
    expect(window.details).to_contain_text("instruction 201")
    expect(tree.locator(".dk-record-bits")).to_be_visible()
