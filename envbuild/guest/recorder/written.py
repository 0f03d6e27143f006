"""Reads a file that the command wrote into lines of text and summaries of tensors. It imports torch only for those."""

import ast
import csv
import ctypes
import gzip
import hashlib
import io
import json
import os
import pickle
import struct
import sys
import types
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any, Dict, Iterator, List, Tuple

from . import scripted
from .boards import read_board

WHOLE = 1 << 14  # values of a tensor that are kept as they are
BUCKETS = 1021
LONGEST_TEXT = 1 << 26
DEEPEST = 40
ARRAY_TYPES = {"f": "float{}", "i": "int{}", "u": "uint{}", "b": "uint{}", "c": "complex{}"}
SAFETENSORS_TYPES = {"F": "float", "BF": "bfloat", "I": "int", "U": "uint"}
# A later job steps with them.
RESUMED = ("lr", "initial_lr", "max_lr", "min_lr", "momentum", "nesterov", "betas", "eps", "weight_decay", "amsgrad")
LIBRARIES = ("torch", "numpy", "collections", "builtins", "__builtin__", "copyreg", "copy_reg", "_codecs")


class Reading:
    def __init__(self) -> None:
        self.lines: List[str] = []
        self.tensors: List[Dict[str, Any]] = []
        self.traits: Dict[str, str] = {}  # what it holds beside values: classes, operators, settings, nulls

    def add(self, path: str, value: Any, above: Tuple[int, ...] = ()) -> None:
        torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
        self.traits.update((path + step, trait) for step, trait in _traits(value))
        if id(value) in above or value is None:
            return
        if len(above) > DEEPEST:
            raise ValueError("nested too deeply")
        if torch and isinstance(value, torch.Tensor):
            from .summary import summarize

            self.tensors.append(dict(summarize(value, WHOLE, BUCKETS), path=path))
        elif numpy and isinstance(value, numpy.ndarray) and value.dtype.kind in ARRAY_TYPES:
            self.add(path, _array(value.dtype.str, value.shape, value.tobytes()))
        elif numpy and isinstance(value, (numpy.ndarray, numpy.generic)):
            self.add(path, value.tolist(), (*above, id(value)))
        elif isinstance(value, (bool, int, float, str)):
            self.lines.append(f"{path}: {value}")
        elif isinstance(value, bytes):
            self.lines.append(f"{path}: {' '.join(map(str, hashlib.sha256(value).digest()[:8]))}")
        elif isinstance(value, (list, tuple)) and all(type(item) in (int, float) for item in value):
            self.lines.append(f"{path}: {list(value)}")
        else:
            for step, item in _children(value):
                self.add((path + step).lstrip("."), item, (*above, id(value)))


def _traits(value: Any) -> Iterator[Tuple[str, str]]:
    torch = sys.modules.get("torch")
    if value is None:
        yield "", "null"
    elif isinstance(value, str) and value != value.strip():  # a line's ends are not compared
        yield "", repr(value.replace(value.strip() or "\0", "...", 1))
    elif isinstance(value, _Object):
        yield " (class)", type(value).__name__
    elif isinstance(value, Mapping) and "state" in value and "param_groups" in value:
        for at, group in enumerate(value["param_groups"]):
            yield from _plain(f".param_groups[{at}]", {key: group[key] for key in group if key in RESUMED})
    elif torch and isinstance(value, torch.jit.ScriptModule):
        yield " (operators)", scripted.operators(value)
    elif torch and isinstance(value, torch.nn.Module):
        for name, module in value.named_modules():
            yield f".{name} (class)", type(module).__name__
            yield from _plain("." + name, {key: each for key, each in vars(module).items() if key[0] != "_"})


def _plain(path: str, settings: Dict[str, Any]) -> Iterator[Tuple[str, str]]:
    for key, each in settings.items():
        if isinstance(each, (int, float, str, tuple)):
            yield f"{path}.{key}", f"{each:.6g}" if isinstance(each, float) else str(each)


def _children(value: Any) -> List[Tuple[str, Any]]:
    if isinstance(value, Mapping):
        skipped = ("param_groups",) if "state" in value else ()  # an optimizer's settings are compared at its steps
        return sorted(((f".{key}", item) for key, item in value.items() if key not in skipped), key=lambda at: at[0])
    if isinstance(value, (list, tuple, set, frozenset)):
        items = value if isinstance(value, (list, tuple)) else sorted(value, key=repr)
        return [(f"[{at}]", item) for at, item in enumerate(items)]
    if hasattr(value, "state_dict"):
        return [("", value.state_dict()), *scripted.beside_state(value)]
    return [("", vars(value) if isinstance(value, _Object) else repr(value))]


def describe(path: str, start: int = 0) -> Tuple[Dict[str, Any], List[str]]:
    """Its checksum, and its tensors and text if it could be read. Only what follows `start` counts."""
    digest, contents = hashlib.sha256(), Reading()
    with open(path, "rb") as file:
        file.seek(start)
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
        file.seek(start)
        try:
            if "tfevents" in os.path.basename(path):
                lines, others = read_board(file)
                return {"kind": "board", "others": others}, lines
            _read(path.lower(), io.BufferedReader(io.BytesIO(file.read())) if start else file, contents)
        except Exception:  # a format of any library, whole or not
            return {"kind": "file", "sha256": digest.hexdigest(), "read": False, "tensors": []}, []
    return {
        "kind": "file",
        "sha256": digest.hexdigest(),
        "read": True,
        "tensors": contents.tensors,
        "traits": contents.traits,
    }, contents.lines


def _read(name: str, file: Any, contents: Reading) -> None:
    start = file.read(16)
    file.seek(0)
    if start.startswith(b"\x1f\x8b"):
        _read(name.rpartition(".")[0], gzip.GzipFile(fileobj=file), contents)
    elif start.startswith(b"\x93NUMPY"):
        contents.add("array", _npy(file))
    elif name.endswith(".npz"):
        with zipfile.ZipFile(file) as archive:
            for member in sorted(archive.namelist()):
                contents.add(member[: -len(".npy")], _npy(io.BytesIO(archive.read(member))))
    elif name.endswith(".safetensors"):
        _safetensors(file, contents)
    elif start.startswith((b"PK\x03\x04", b"\x80\x02\x8a\x0al\xfc")):
        contents.add("", _checkpoint(file))
        for member, data in scripted.extra_files(file) if start.startswith(b"PK") else ():
            contents.add(member, data)
    elif start.startswith(b"\x80"):
        while file.peek(1):
            contents.add("", _Unpickler(file).load())
    else:
        data = file.read(LONGEST_TEXT)
        if b"\0" in data or file.read(1):
            raise ValueError("no text")
        _text(name, data.decode(), contents)


def _text(name: str, text: str, contents: Reading) -> None:
    """A table's cells and JSON's values go by their names, which tell a result from a time."""
    if name.endswith((".csv", ".tsv")) and text:
        heading, *rows = csv.reader(io.StringIO(text), delimiter="," if name.endswith(".csv") else "\t")
        contents.lines.append(", ".join(heading))
        names = [cell + ": " if any(map(str.isalpha, cell)) else "" for cell in heading]
        for row in rows:
            contents.lines.append(", ".join(label + cell for label, cell in zip(names + [""] * len(row), row)))
        return
    if name.endswith(".jsonl"):
        with suppress(ValueError):
            rows = [json.loads(line) for line in text.split("\n") if line]
            text = "\n".join(json.dumps(row, sort_keys=True, ensure_ascii=False) for row in rows)
    if name.endswith(".json"):
        with suppress(ValueError):  # one document to a line
            contents.add("", json.loads(text))
            return
    contents.lines += text.split("\n")


def _npy(file: IO[bytes]) -> Any:
    form = "<H" if file.read(8)[6] == 1 else "<I"
    (size,) = struct.unpack(form, file.read(struct.calcsize(form)))
    header = ast.literal_eval(file.read(size).decode())
    kind, shape = header["descr"], header["shape"]
    if kind == "|O":
        return _Unpickler(file).load()
    if kind[1] == "U":
        text, width = file.read().decode("utf-32-le"), int(kind[2:])
        return [text[at : at + width].rstrip("\0") for at in range(0, len(text), width)]
    if header["fortran_order"]:
        return _array(kind, shape[::-1], file.read()).permute(*reversed(range(len(shape))))
    return _array(kind, shape, file.read())


def _array(kind: str, shape: Any, data: bytes) -> Any:
    if kind[0] == ">":
        raise ValueError("big-endian")
    return _tensor(ARRAY_TYPES[kind[1]].format(int(kind[2:]) * 8), shape, data)


def _safetensors(file: IO[bytes], contents: Reading) -> None:
    (size,) = struct.unpack("<Q", file.read(8))
    header = json.loads(file.read(size).decode())
    contents.traits.update(_plain("metadata", header.pop("__metadata__", None) or {}))
    for key, entry in sorted(header.items()):
        start, end = entry["data_offsets"]
        file.seek(8 + size + start)
        kind = entry["dtype"].replace("BOOL", "U8")
        letters = kind.rstrip("0123456789")
        dtype = SAFETENSORS_TYPES[letters] + kind[len(letters) :]
        contents.add(key, _tensor(dtype, entry["shape"], file.read(end - start)))


def _tensor(dtype: str, shape: Any, data: bytes) -> Any:
    import torch

    tensor = torch.empty(tuple(shape), dtype=getattr(torch, dtype))
    if len(data) != tensor.numel() * tensor.element_size():
        raise ValueError("cut short")
    ctypes.memmove(tensor.data_ptr(), data, len(data))
    return tensor


class _Object:
    """Stands for an instance of any class of the script's or a library's, whose code is not run again."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        made = super().__new__(cls)
        vars(made).update(kwargs, **({"arguments": args} if args else {}))
        return made

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {"state": state})

    def __setitem__(self, key: Any, value: Any) -> None:
        vars(self)[str(key)] = value


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(module, name) if module.partition(".")[0] in LIBRARIES else type(name, (_Object,), {})


def _checkpoint(file: IO[bytes]) -> Any:
    import inspect

    import torch

    reader: Any = types.ModuleType("reader")
    reader.Unpickler, reader.load = _Unpickler, pickle.load
    trusting = {"weights_only": False} if "weights_only" in inspect.signature(torch.load).parameters else {}
    return torch.load(file, map_location="cpu", pickle_module=reader, **trusting)
