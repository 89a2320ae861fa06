"""Lesson 4."""

import re
from collections.abc import Sequence

import dxilkit
from course.checks.exercise import compare_sets, exercise
from course.checks.forms import (
    as_number,
    as_set_of,
    as_text,
    as_value,
)
from dxilkit import sample


@exercise(as_text, 'a binding, such as `"u2, space0"`')
def element_binding(answer: str, name: str, index: int) -> str | None:
    resource = sample("root_signature").resources.set_index("name").loc[name].to_dict()
    given = re.fullmatch(r"(?:register\s*\(\s*)?([a-z])(\d+)[\s,]*(?:space\s*(\d+))?\s*\)?", answer.lower())
    if not given:
        return "Write it as HLSL does inside `register()`."
    if given[1] != {"SRV": "t", "UAV": "u", "CBV": "b", "Sampler": "s"}[resource["resource_class"]]:
        return f"Its class is {resource['resource_class']}, which has another letter."
    if int(given[3] or 0) != resource["space"]:
        return "It is in another space. Look at the `space` column."
    if int(given[2]) != resource["register"] + index:
        return "An array takes one register for each element, starting at `register`."
    return None


@exercise(as_set_of(as_value), 'a list of values, such as `["%3", "%5"]`')
def non_uniform_handles(answer: Sequence[str]) -> str | None:
    shader = sample("bindless_gbuffer")
    marked = shader.operands.query("name == 'nonUniformIndex' and value == 'true'")
    operations = shader.instructions.dropna(subset="dx_op").set_index("result")["dx_op"]

    def why_not(value: str) -> str:
        if operations.get(value) == "AnnotateHandle":
            return "annotates a handle, and does not create one. Name the results of `CreateHandleFromHeap`."
        if operations.get(value, "").startswith("CreateHandle"):
            return "is created with a `nonUniformIndex` of false."
        return "is not a handle."

    return compare_sets(
        answer,
        shader.instructions["result"].loc[marked["instruction"]],
        if_extra=why_not,
        if_missing="Look at the last argument of every `CreateHandleFromHeap`.",
    )


@exercise(as_number, "a number of 32-bit words")
def root_cost(answer: int) -> str | None:
    parameters = sample("root_signature").root_signature.dropna(subset="parameter").drop_duplicates("parameter")
    cost = parameters["constants"].sum() + parameters["kind"].map({"constants": 0, "descriptor": 2, "table": 1}).sum()
    if answer > cost:
        return "Too many. A table is one parameter however many ranges it has, and a static sampler is none."
    return "Too few. Count each root constant, and two words for a root descriptor." if answer < cost else None


@exercise(as_set_of(as_text), "a list of resource names")
def unsupplied_resources(answer: Sequence[str]) -> str | None:
    shader = sample("pbr")
    findings = dxilkit.link(shader, root_signature=sample("root_signature")).findings
    said = " ".join(findings.query("rule == 'Link.NotSupplied'")["message"])
    names = list(shader.resources["name"])

    def why_not(name: str) -> str:
        if name not in names:
            return "is not the name of a resource of `pbr`."
        if name in set(findings["subject"]):
            return "has a parameter for its register, though with too few constants. Name only those that have none."
        return "is supplied. Only the class, space and register have to match, and never the name."

    return compare_sets(
        answer,
        [name for name in names if f" {name} (" in said],
        if_extra=why_not,
        if_missing="For each resource, look for a row that covers its register, with the same class and space.",
    )
