"""The layout editor, as it is typed in."""

from playwright.sync_api import expect

_PLACE_CARET = "(box, word) => box.setSelectionRange(...Array(2).fill(box.value.indexOf(word)))"


def test_tab_line_numbers_and_errors(notebook):
    output = notebook.run("editor = dxilkit.layout('float first;\\n').edit()\neditor")
    box, keyboard = output.get_by_label("HLSL"), notebook.page.keyboard
    box.press("Control+End")
    keyboard.press("Tab")
    keyboard.type("float3 second;\nfloat x")
    expect(output.locator(".dk-line-numbers > div")).to_have_text(["1", "2", "3"])
    expect(output.locator(".dk-line-numbers .dk-faulty")).to_have_text("3")
    expect(output.get_by_role("alert")).to_contain_text("line 3")
    keyboard.type(";")
    expect(output.locator('.dk-editor g[data-field="x"]')).to_be_visible()
    assert notebook.evaluate("editor.source") == "float first;\n    float3 second;\nfloat x;"
    keyboard.press("Control+a")
    keyboard.press("Shift+Tab")
    expect(box).to_have_value("float first;\nfloat3 second;\nfloat x;")
    keyboard.press("Escape")
    keyboard.press("Tab")
    expect(box).not_to_be_focused()
    notebook.run("editor.source = 'half h;'")
    expect(box).to_have_value("half h;")
    output.get_by_label("Arguments").fill("-enable-16bit-types")
    expect(output.locator(".dk-editor .dk-heading")).to_contain_text("2 bytes")


def test_the_picture_has_every_field_and_follows_the_caret(notebook):
    text = (
        "''.join(f'cbuffer B{b} {{\\n' + ''.join(f'float4 m{b}_{m};\\n' for m in range(70 if b == 13 else 1)) + '}\\n'"
    )
    output = notebook.run(f"dxilkit.layout({text} for b in range(14))).edit()")
    picture, box = output.locator(".dk-editor-picture"), output.get_by_label("HLSL")
    expect(picture.locator("tr[data-field]")).to_have_count(13 + 70)
    for name in ("m13_65", "m2_0"):
        box.evaluate(_PLACE_CARET, name)
        box.press("ArrowRight")
        expect(picture.locator(".dk-selected")).to_have_attribute("data-field", name)
        expect(picture.locator(".dk-selected")).to_be_in_viewport()
        expect(box).to_be_in_viewport()
