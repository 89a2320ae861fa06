"""Loops, divergence, decompiled HLSL and runs in the explorer."""

import re

from playwright.sync_api import expect

from tests.browser.window import Window
from tests.support import corpus


def test_loops_lead_to_their_header_and_the_graph_shows_divergence_and_live_values(notebook):
    window = Window.of_sample(notebook, "mandelbrot")
    loop = window.open("loops").locator("tbody tr")
    expect(loop).to_contain_text("divergent")
    loop.click()
    expect(loop).to_have_class("dk-selected")
    assert window.selected("block") == notebook.evaluate("int(explorer.shader.loops.header[0])")
    graph = window.open("cfg")
    expect(window.blocks("divergent")).to_have_count(
        notebook.evaluate("int(explorer.shader.costs.divergent_branches[0])")
    )
    expect(graph.locator(".dk-graph-key")).to_contain_text("diverges")
    graph.get_by_label("Shade blocks").select_option("live values")
    expect(graph).to_contain_text(f"hottest block has {notebook.evaluate('int(explorer.shader.costs.peak_live[0])')}.")


def test_a_pixel_is_stepped_through_beside_the_listing_and_on_the_graph(notebook):
    window = Window.of_sample(notebook, "raymarch")
    notebook.evaluate("setattr(explorer, 'run', explorer.shader.run(size=(16, 8)))")
    # Each pixel is drawn 16 wide.
    window.open("run").locator("img").click(position={"x": 16 * 9 + 8, "y": 16 * 5 + 8})
    bar = window.root.locator(".dk-steps")
    expect(bar).to_contain_text("pixel (9, 5)")
    expect(window.pane("run").locator(".dk-pixel").first).to_be_visible()
    notebook.page.keyboard.type(".....,")
    expect(bar).to_contain_text("step 4 of")
    text, value = notebook.evaluate("explorer.run.trace((9, 5)).loc[4, ['text', 'result']].tolist()")
    expect(window.lines("current")).to_contain_text(f"{text.split()[0]} = ")
    expect(window.lines("current").locator("samp")).to_have_text(value)
    window.open("cfg")
    visited = notebook.evaluate("len(ran := set(explorer.run.trace((9, 5)).block))")
    expect(window.pane("cfg").locator(".dk-node:not(.dk-off-path)")).to_have_count(visited)
    expect(window.pane("cfg").locator(".dk-link-back.dk-on-path")).to_have_count(1)
    window.select("instruction=explorer.shader.instructions.query('opcode == \"phi\"').instruction.iloc[0]")
    bar.get_by_title("The next time").click()
    expect(bar).to_contain_text("time 2 of")
    window.select("block=int(explorer.shader.blocks.block[~explorer.shader.blocks.block.isin(ran)].iloc[0])")
    window.lines("linked").last.locator("i").click()
    expect(bar).to_contain_text("does not run")
    box = window.open("run").get_by_label("Thread to follow")
    box.fill("99, 0")
    box.press("Enter")
    expect(window.root.locator(".dk-state")).to_contain_text("there is no thread (99, 0)")


def test_hlsl_is_in_the_selection_and_shows_a_run_s_findings_and_values(notebook):
    text = re.sub("%16 = fmul .*", "%16 = frem float %7, 0.0", corpus.listing("valid/demo_triangle_ps"))
    window = Window.of_text(notebook, text)
    hlsl = window.open("hlsl")
    hlsl.locator(".dk-row", has_text=".Sample(").locator("i").click()
    expect(window.lines("linked").filter(has_text="%6 = Sample")).to_have_count(1)
    window.line("%16 = frem").locator("i").click()
    expect(hlsl.locator(".dk-current")).to_contain_text(re.compile("fmod|%"))
    run = window.open("run")
    run.get_by_text("Run on made-up inputs").click()
    run.locator("[data-run-finding]").click()
    expect(window.lines("current").locator(".dk-non-finite")).to_have_text("NaN", ignore_case=True)
    window.open("hlsl")
    expect(hlsl.locator(".dk-current .dk-advice")).to_have_attribute("title", re.compile("NaN"))
    expect(hlsl.locator(".dk-current samp")).to_contain_text("%16 = NaN", ignore_case=True)
