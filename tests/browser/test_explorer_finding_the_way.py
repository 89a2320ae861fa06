"""Focus, going back, and links that cross files, buffers and records."""

from playwright.sync_api import expect

from tests.browser.window import Window
from tests.support.sources import three_files


def test_keys_stay_in_the_widget_when_what_was_clicked_is_redrawn(notebook):
    window = Window.of_sample(notebook, "triangle_ps")
    search = window.pane("listing").get_by_placeholder("Search")
    clicks = [
        (window.related.nth(1), "instruction 7"),
        (window.details.locator("a", has_text="%4").first, "LoadInput"),
        (window.details.locator(".dk-subject"), "Sample"),
    ]
    for target, arrival in clicks:
        window.select("instruction=5")
        expect(window.details).to_contain_text("instruction 5")
        search.fill("")
        target.click()
        expect(window.details).to_contain_text(arrival)
        notebook.page.keyboard.type("/ext")
        expect(search).to_have_value("ext")
    expect(notebook.page.locator(".jp-Cell")).to_have_count(2)


def test_source_opens_on_code_and_a_block_marks_its_lines_in_every_file(notebook):
    window = Window.of_text(notebook, three_files())
    source = window.open("source")
    files = source.get_by_label("Source file")
    expect(files.locator("option")).to_have_text(
        ["light.hlsl (3 instructions)", "maths.hlsli (1 instruction)", "main.hlsl (no code)"]
    )
    expect(files).to_have_value("2")
    expect(source.locator(".dk-row", has_text="float square(").locator("b")).to_have_text("")
    expect(source.locator(".dk-t-keyword").first).to_have_text("return")
    window.select("function='lit', block=1")
    expect(source.locator(".dk-linked")).to_contain_text(["x * x", "float b", "return b"])
    expect(source.locator(".dk-remark button")).to_have_text(["light.hlsl: 2 lines", "maths.hlsli: 1 line"])
    source.locator(".dk-row", has_text="float b").click()
    expect(window.details).to_contain_text("light.hlsl:2")
    notebook.page.keyboard.type("/x * x\n")
    expect(window.details).to_contain_text("maths.hlsli:2")
    expect(files).to_have_value("1")


def test_back_undoes_clicks_in_the_listing_and_the_source(notebook):
    window = Window.of_text(notebook, three_files())
    source = window.open("source")
    window.select("function='lit'")
    clicks = [
        (window.line("%a = fmul").locator("i"), "%a = fmul"),
        (source.locator(".dk-row", has_text="return b"), "light.hlsl:3"),
        (window.line("%b = fadd").locator("i"), "%b = fadd"),
    ]
    for target, text in clicks:
        target.click()
        expect(window.details).to_contain_text(text)
    for text in ("return b - square(x)", "%a = fmul", "define float @lit"):
        notebook.page.keyboard.press("Backspace")
        expect(window.details).to_contain_text(text)


def test_links_to_an_entry_block_select_the_block(notebook):
    window = Window.of_text(notebook, three_files())
    window.select("function='lit', block=1")
    window.details.locator("a", has_text="%0").first.click()
    expect(window.details).to_contain_text("block 0,")
    window.select("function='lit', block=1")
    expect(window.details).to_contain_text("block 1,")
    window.open("listing")
    window.line("%body:").locator('[data-value="%0"]').dblclick()
    expect(window.details).to_contain_text("block 0,")


def test_a_finding_without_an_instruction_marks_its_record(notebook):
    window = Window.of_corpus(notebook, "broken/newer-opaque-pointer")
    window.open("validation").locator('[data-finding="0"] .dk-message').click()
    expect(window.open("bitstream").locator(".dk-selected")).to_contain_text("OPAQUE_POINTER")


def test_a_resource_opens_its_buffer_and_heap_resources_are_listed(notebook):
    window = Window.of_sample(notebook, "root_signature")
    for name in reversed(notebook.evaluate("list(explorer.shader.cbuffers.name)")):
        window.open("resources").get_by_text(name, exact=True).click()
        expect(window.open("cbuffers").locator("[data-cbuffer]")).to_have_attribute("data-cbuffer", name)
    window = Window.of_sample(notebook, "bindless_gbuffer")
    heap = window.open("resources").locator(".dk-heap tbody tr")
    expect(heap).to_contain_text(["StructuredBuffer", "Texture2D", "SamplerDescriptorHeap"])
    heap.nth(1).click()
    expect(window.related.last).to_contain_text("Sample")
    heap.first.click()
    window.open("buffers").locator("g[data-field]").first.click()
    expect(window.related.first).to_contain_text("RawBufferLoad")
    assert window.selected("buffer") == notebook.evaluate("explorer.shader.buffers.name[0]")


def test_a_value_says_why_it_varies_and_a_slice_dims_the_rest(notebook):
    window = Window.of_sample(notebook, "triangle_ps")
    window.line("%16 = fmul").locator("i").click()
    expect(window.details).to_contain_text("%4, which is the input TEXCOORD.x")
    window.details.get_by_text("What feeds it").click()
    expect(window.root.locator(".dk-spotlight")).to_contain_text("What feeds %16: 10 instructions")
    bright = window.listing.locator(".dk-row:not(.dk-dimmed)")
    expect(bright).to_contain_text(["%1 ", "%2 ", "%3 ", "%4 ", "%5 ", "%6 ", "%7 ", "%11 ", "%12 ", "%16 "])
    window.details.locator("a", has_text="%4").click()
    expect(window.lines("current")).to_contain_text("%4 = LoadInput")
    expect(bright).to_have_count(10)
    notebook.page.keyboard.press("Escape")
    expect(window.lines("dimmed")).to_have_count(0)
