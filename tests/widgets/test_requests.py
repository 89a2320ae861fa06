"""Whatever the browser can ask, about a whole shader or a damaged one, gets an answer or a `DxilError`."""

import contextlib
import json

import pytest

import dxilkit
from dxilkit.widgets import pane_graphs
from tests.support import corpus

NAMES = [
    "valid/debug_od_lib",
    "valid/debug_scopes_od_cs",
    "broken/block-length-short",
    "broken/newer-poison",
    "broken/truncated-in-function",
]


def requests_of(explorer):
    entry = {"number": explorer._describe().get("entry")}
    return {
        "overview": [("overview", {})],
        "listing": [
            ("plain_lines", {}),
            *(("listing_page", {"number": 0, "is_exact": each}) for each in (True, False)),
        ],
        "cfg": [("cfg", entry), ("cfg", {**entry, "is_compact": True, "folds_loops": True}), ("live_values", entry)],
        "source": [("source.files", {}), ("source.colours", {"file": 0})],
        "hlsl": [("hlsl.document", {}), ("hlsl.page", {"number": 0})],
        "functions": [("calls", {"focus": None})],
        "loops": [("loops", {})],
        "run": [("start_run", {}), ("pick_thread", {"text": "1"}), ("step", {"step": 1})],
        "resources": [("resources.table", {})],
        "signatures": [("signatures", {})],
        "cbuffers": [("resources.buffer", {"view": "cbuffers", "number": 0})],
        "buffers": [("resources.buffer", {"view": "buffers", "number": 0})],
        "validation": [("validation", {}), ("findings", {})],
        "container": [("container", {})],
        "bitstream": [("bitstream", {"bit": None}), ("bitstream_start", {"bit": 100})],
    }


def ask_everything(shader, most_lines=60):
    explorer, requests = shader.explore(), []
    by_view = requests_of(explorer)
    for view in explorer.views:
        requests += by_view[view]
    if "listing" in explorer.views:
        count = len(shader.disassemble().splitlines())
        for line in range(1, count, count // most_lines + 1):
            requests += [("select", {"line": line}), ("slice", {"is_forward": line % 2 == 0})]
    answered = 0
    for name, arguments in requests:
        with contextlib.suppress(dxilkit.DxilError):
            answer = explorer._handler(name)(**arguments)
            json.dumps(
                [answer() if callable(answer) else answer, explorer._marks, explorer._step_page], allow_nan=False
            )
            answered += 1
    return answered, len(requests)


@pytest.mark.filterwarnings("ignore::dxilkit.errors.DxilWarning")
@pytest.mark.parametrize("name", NAMES)
def test_every_request_is_answered(name, monkeypatch):
    monkeypatch.setattr(pane_graphs, "drawn", lambda *_: ("<svg/>", ""))
    answered, asked = ask_everything(dxilkit.load(corpus.path(name)))
    assert answered == asked if name.startswith("valid") else answered > asked - 8
