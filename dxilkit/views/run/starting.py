"""Starting a run."""

from collections.abc import Mapping

from dxilkit.execution.job import Job
from dxilkit.execution.launch import Options
from dxilkit.execution.results import Results
from dxilkit.loading.content import Content
from dxilkit.sample_data.inputs import SAMPLE_INPUTS
from dxilkit.views.run.run import Run


def start_run(content: Content, bindings: Mapping[str, object] | None, options: Options) -> Run:
    """A sample's own inputs stand in for those that the caller leaves out."""
    stand_ins = SAMPLE_INPUTS.get(content.name) if content.is_sample else None
    return Run(content, Results(Job(content.shown_code, bindings, options, stand_ins)))
