"""What the checks of several lessons ask of a shader."""

import pandas as pd

from dxilkit import Report, Shader

BITCODE_MAGIC = b"BC\xc0\xde"


def errors(report: Report) -> pd.DataFrame:
    return report.findings.query("severity == 'error'")


def first_error(report: Report) -> str:
    return "`{rule}` fails: {message}.".format_map(errors(report).iloc[0].to_dict())


def bitcode_start(shader: Shader) -> int:
    return shader.to_bytes().index(BITCODE_MAGIC, shader.parts.set_index("fourcc")["offset"]["DXIL"])


def compare_values(shader: Shader, name: str, wanted: str, advice: str) -> str | None:
    if name == wanted:
        return None
    texts = shader.instructions.query("result == @name")["text"]
    return f"That is `{texts.iloc[0]}`. {advice}" if len(texts) else f"No instruction defines `{name}`. {advice}"
