"""What a saved TorchScript model holds beside its state_dict."""

import zipfile
from typing import IO, Any, Iterator, List, Tuple


def operators(module: Any) -> str:
    nodes = [node for node in module.inlined_graph.nodes() if node.kind().startswith("aten::")]
    return "; ".join(sorted(set(map(_operator, nodes))))


def _operator(node: Any) -> str:
    """With its constants, but for those that hold the switches of cuDNN."""
    constants = [] if "conv" in node.kind() else [each for value in node.inputs() for each in _constants(value)]
    return f"{node.kind()}{constants}"


def _constants(value: Any) -> List[Any]:
    """Numbers, and words such as a mode; no messages."""
    if value.node().kind() == "prim::ListConstruct":
        return [each for item in value.node().inputs() for each in _constants(item)]
    known = value.toIValue()
    parts = known if isinstance(known, list) else [known]
    return [each for each in parts if isinstance(each, (int, float)) or (isinstance(each, str) and each.isidentifier())]


def beside_state(module: Any) -> Iterator[Tuple[str, Any]]:
    """Its constants, which are all the weights of a frozen model, and the plain attributes that it reads."""
    graph = getattr(module, "inlined_graph", None)
    if graph is None:
        return
    state = module.state_dict()
    constants = (node.output().toIValue() for node in graph.findAllNodes("prim::Constant"))
    for at, tensor in enumerate(each for each in constants if hasattr(each, "shape")):
        yield f".(constant {at})", tensor
    owners = {next(graph.inputs()).unique(): ("", module)}
    for node in graph.findAllNodes("prim::GetAttr"):
        path, owner = owners.get(node.input().unique(), ("", None))
        path, value = f"{path}.{node.s('name')}", getattr(owner, node.s("name"), None)
        owners[node.output().unique()] = path, value
        if path[1:] not in state and (hasattr(value, "shape") or isinstance(value, (int, float, str, list))):
            yield path, value


def extra_files(file: IO[bytes]) -> Iterator[Tuple[str, bytes]]:
    """What torch.jit.save was given beside the model, such as its labels."""
    with zipfile.ZipFile(file) as archive:
        for member in sorted(archive.namelist()):
            name = member.partition("/")[2]
            if name.startswith("extra/"):
                yield name, archive.read(member)
