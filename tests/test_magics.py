import os
import subprocess
import sys

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import dxilkit
from tests.support import corpus, dxc

PIXEL_SHADER = "float4 main() : SV_Target { return SHADE; }"


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    config = Config({"HistoryManager": {"enabled": False}})
    main = sys.modules["__main__"]
    made = InteractiveShell.instance(config=config, ipython_dir=str(tmp_path_factory.mktemp("ipython")))
    made.run_line_magic("load_ext", "dxilkit")
    yield made
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main


@pytest.fixture
def compiler(tmp_path):
    (tmp_path / "my tools").mkdir()
    return f'--compiler "{dxc.launcher(tmp_path / "my tools")}"'


@pytest.mark.parametrize("quote", ["", '"', "'"])
def test_path_with_spaces_and_backslashes(shell, tmp_path, quote):
    path = tmp_path / r"new folder\the #1.dxil"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(corpus.container("valid/demo_triangle_ps"))
    assert shell.run_cell(f"%dxil {quote}{path}{quote}").result.stage == "ps"


def test_missing_file_is_one_line(shell, capsys):
    assert isinstance(shell.run_cell("%dxil nothing.dxil").error_in_exec, FileNotFoundError)
    assert len(capsys.readouterr().out.strip().splitlines()) == 1


def test_ir_cell_gives_the_report(shell):
    report = shell.run_cell_magic("dxil", "--as edited", corpus.listing("rules/InstrNoUDivByZero-a"))
    assert "Instr.NoUDivByZero" in set(report.findings.rule)
    assert "udiv" in shell.user_ns["edited"].disassemble()


def test_ir_that_does_not_parse_is_a_finding_with_its_line(shell):
    text = corpus.edited("valid/demo_triangle_ps", ("%16 = fmul", "%16 = fmull"))
    cell = f"%%dxil\n{text}"
    report = shell.run_cell(cell).result
    assert not report.ok
    assert "fmull" in cell.splitlines()[report.findings.line[0] - 1]


def test_damaged_ir_has_the_cells_line_and_no_warning(shell, recwarn):
    cell = "%%dxil\n" + corpus.edited("valid/demo_triangle_ps", ("%12, %7", "%12, %99"))
    assert "%99" in cell.splitlines()[shell.run_cell(cell).result.findings.line[0] - 1]
    assert not recwarn.list


def test_cbuffer_error_has_the_cells_line(shell):
    assert shell.run_cell("%%cbuffer\ncbuffer C {\n  flaot a;\n};").error_in_exec.line == 3


def test_warnings_are_shown_without_our_path(shell, tmp_path, capsys, recwarn):
    path = tmp_path / "bad.dxil"
    dxilkit.sample("lifetime_marker_broken").save(path)
    shell.run_cell(f"%dxil {path}")
    shell.run_cell("%%cbuffer\ncbuffer Big { float4 rows[5000]; };")
    said = capsys.readouterr().out
    assert "validate() has the details" in said and "holds at most" in said
    assert "magics.py" not in said and not recwarn.list


def test_cbuffer_cell_takes_compiler_flags(shell):
    cell = "cbuffer C { float a; half b; half c; };"
    assert list(shell.run_cell_magic("cbuffer", "", cell).cbuffer_fields.offset) == [0, 4, 8]
    assert list(shell.run_cell_magic("cbuffer", "-enable-16bit-types", cell).cbuffer_fields.offset) == [0, 4, 6]


@pytest.mark.parametrize("line", ["--as", "--as 1x", '"open', "stray"])
def test_bad_arguments(shell, line):
    with pytest.raises(UsageError):
        shell.run_cell_magic("dxil", line, "x")


@dxc.needs_dxc
def test_hlsl_cell(shell, compiler):
    shader = shell.run_cell_magic("hlsl", f'-T ps_6_0 -D "SHADE=2 + 3" --as made {compiler}', PIXEL_SHADER)
    assert shader is shell.user_ns["made"] and "float 5.000000e+00" in shader.disassemble()


@dxc.needs_dxc
def test_hlsl_error_is_the_compilers_message(shell, compiler, capsys):
    outcome = shell.run_cell(f"%%hlsl -T ps_6_0 {compiler}\n{PIXEL_SHADER}")
    assert isinstance(outcome.error_in_exec, dxilkit.CompileError) and outcome.error_in_exec.line == 2
    said = capsys.readouterr().out
    assert "undeclared identifier 'SHADE'" in said and "Traceback" not in said


@dxc.needs_dxc
def test_hlsl_that_fails_validation_shows_our_diagnosis(shell, compiler, capsys):
    cell = "RWBuffer<uint> b; [numthreads(1, 1, 1)] void main() { while (true) b[0] = 1; }"
    assert shell.run_cell_magic("hlsl", f"-T cs_6_0 {compiler}", cell).stage == "cs"
    assert "error Flow.DeadLoop" in capsys.readouterr().out


def test_terminal_shows_text(tmp_path):
    command = [
        sys.executable,
        "-m",
        "IPython",
        "--colors=nocolor",
        "-c",
        "import dxilkit; dxilkit.sample('pbr').explore()",
    ]
    environment = {**os.environ, "IPYTHONDIR": str(tmp_path)}
    said = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert "<Explorer of pbr, ps_6_0" in said and "<div" not in said
