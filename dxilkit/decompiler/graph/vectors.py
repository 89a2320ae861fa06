"""The last touches to vectors, once components have been regrouped."""

from collections import Counter
from itertools import groupby

from dxilkit.cbuffer.model import Matrix
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.idioms import MUL
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import matrix, numeric


def finish_pack(pack: Node) -> None:
    """Neighbours from one vector become a swizzle, and so does the whole pack if it can."""
    if isinstance(pack.type, Matrix):
        return
    if len(set(pack.args)) == 1:
        pack.become(forms.SPLAT, pack.args[:1])
        return
    parts: list[Node] = []
    for source, run in groupby(pack.args, lambda lane: lane.args[0] if lane.form is forms.LANE else None):
        lanes = list(run)
        part = _swizzle(source, tuple(lane.data for lane in lanes)) if source and len(lanes) > 1 else None
        parts += [part] if part else lanes
    if len(parts) > 1:
        pack.args = parts
    elif parts[0].form is forms.SWIZZLE:
        pack.become(forms.SWIZZLE, parts[0].args, parts[0].data)
        pack.block = parts[0].block
    else:
        pack.become(forms.ALIAS, parts)


def _swizzle(source: Node, numbers: tuple[int, ...]) -> Node | None:
    is_matrix = isinstance(source.type, Matrix)
    if numbers == tuple(range(source.width)) and not is_matrix:
        return source
    if len(numbers) > 4 or (source.width > 4 and not is_matrix):
        return None
    node = Node(forms.SWIZZLE, numeric(source.kind, len(numbers)), (source,), numbers)
    node.block, node.position = source.block, source.position
    return node


def recognise_vector_idioms(nodes: list[Node]) -> None:
    users = Counter(arg for node in nodes for arg in node.args)
    for node in nodes:
        first = node.args[0] if node.args else node
        if node.op == "length" and first.op == "-" and users[first] == 1 and not first.is_precise:
            if all(arg.form is not forms.SPLAT for arg in first.args):
                node.become(forms.function("distance"), first.args)
        elif node.op == "-" and node.width > 1 and not node.is_precise:
            _reflect(node)
    _narrow_products(nodes)


def _reflect(node: Node) -> None:
    incident, product = node.args
    for scale, normal in (product.args, product.args[::-1]) if product.op == "*" else ():
        doubled = scale.args[0] if scale.form is forms.SPLAT else scale
        if doubled.op != "*" or doubled.args[1].number != 2 or doubled.args[0].op != "dot":
            continue
        if {_components(each) for each in doubled.args[0].args} == {_components(incident), _components(normal)}:
            node.become(forms.function("reflect"), (incident, normal))
            return


def _components(vector: Node) -> object:
    return (vector.args[0], vector.data) if vector.form is forms.SWIZZLE else vector


def _narrow_products(nodes: list[Node]) -> None:
    """`mul(v, (float3x4)m).xyz` is `mul(v, (float3x3)m)`."""
    takers: dict[Node, list[Node]] = {}
    for node in nodes:
        for arg in node.args:
            if arg.form is MUL and any(factor.form is forms.TRUNCATE for factor in arg.args):
                takers.setdefault(arg, []).append(node)
    for product, users in takers.items():
        if any(user.form not in (forms.LANE, forms.SWIZZLE) for user in users):
            continue
        width = 1 + max(user.data if user.form is forms.LANE else max(user.data) for user in users)
        if not 1 < width < product.width:
            continue
        is_on_left = product.args[1].form is forms.TRUNCATE
        vector, wide = product.args if is_on_left else product.args[::-1]
        shape = (vector.width, width) if is_on_left else (width, vector.width)
        narrow = Node(forms.TRUNCATE, matrix(product.kind, *shape), wide.args)
        narrow.block, narrow.position = product.block, wide.position
        product.args = (vector, narrow) if is_on_left else (narrow, vector)
        product.type, product.width = numeric(product.kind, width), width
        for user in users:
            if user.data == tuple(range(width)):
                user.become(forms.ALIAS, user.args)
