"""The test report that is attached to a published image. For a candidate it also names the tags that await it."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from envbuild import __version__
from envbuild.errors import InputError
from envbuild.publish.tags import LEVELS, Identity, Joint, Level, checked_tag
from envbuild.registry.referrers import Attachment, read_attachment, referrers
from envbuild.registry.repository import Repository, well_formed
from envbuild.stack import Stack
from envbuild.testing.results import ServerRun, TestResult

VERSION = 1
ARTIFACT_TYPE = "application/vnd.envbuild.report+json"


@dataclass(frozen=True)
class Record:
    name: str
    digest: str
    identity: Identity
    level: Level
    tags: tuple[str, ...]
    tests: tuple[TestResult, ...] = ()
    tested_at: str = ""
    server: str = ""  # a fingerprint of where the tests passed; empty if they count for no later run
    failed: bool = False  # cancels the passes before it
    servers: tuple[ServerRun, ...] = ()  # the targets of --on
    joint: Joint | None = None  # the index that it belongs in

    @property
    def all_tags(self) -> tuple[str, ...]:
        """Those of its index too."""
        return (*(self.joint.tags if self.joint else ()), *self.tags)

    @property
    def attachment(self) -> Attachment:
        return Attachment("report.json", ARTIFACT_TYPE, dump_record(self), dated=True)


def dump_record(record: Record) -> bytes:
    document = {
        "version": VERSION,
        "envbuild": __version__,
        "name": record.name,
        "digest": record.digest,
        **_dump_identity(record.identity),
        "level": record.level,
        "tags": record.tags,
        "tests": [test.document for test in record.tests],
        "tested_at": record.tested_at,
        "server": record.server,
        "failed": record.failed,
    }
    if record.servers:
        document["servers"] = [asdict(server) for server in record.servers]
    if record.joint:
        document["index"] = {"images": list(map(_dump_identity, record.joint.members)), "tags": record.joint.tags}
    return json.dumps(document, indent=2).encode() + b"\n"


def _dump_identity(identity: Identity) -> dict[str, object]:
    return {
        "profile": identity.name,
        "inputs": identity.inputs,
        "resolved": asdict(identity.stack),
        "architecture": identity.architecture,
    }


def _parse_identity(document: Any) -> Identity:
    stack = Stack(*(str(document["resolved"][key]) for key in ("python", "torch", "cuda")))
    inputs = bytes.fromhex(document["inputs"]).hex()
    return Identity(str(document["profile"]), stack, str(document["architecture"]), inputs)


def _parse_joint(document: Any) -> Joint:
    return Joint(tuple(map(_parse_identity, document["images"])), tuple(map(checked_tag, document["tags"])))


def parse_record(data: bytes, label: str) -> Record:
    with well_formed(label):
        document = json.loads(data)
        if document["version"] > VERSION:
            raise InputError(f"{label} has format {document['version']}, from a newer envbuild; upgrade envbuild")
        return Record(
            str(document["name"]),
            document["digest"],
            _parse_identity(document),
            LEVELS[LEVELS.index(document["level"])],
            tuple(map(checked_tag, document["tags"])),
            tuple(
                TestResult(row["name"], row["device"], row["status"], row["detail"], row.get("server", ""))
                for row in document["tests"]
            ),
            str(document.get("tested_at", "")),
            str(document.get("server", "")),
            bool(document.get("failed")),
            tuple(ServerRun(**row | {"gpus": tuple(row["gpus"])}) for row in document.get("servers", ())),
            _parse_joint(document["index"]) if "index" in document else None,
        )


def history(repository: Repository, digest: str) -> Iterator[Record | None]:
    """The newest first. None stands for one that a cleanup has removed, which may have told of a failure."""
    for descriptor in reversed(referrers(repository, digest)):
        if descriptor.get("artifactType") == ARTIFACT_TYPE:
            data = read_attachment(repository, descriptor)
            record = parse_record(data, f"the report of {repository.name}@{digest}") if data else None
            if record is None or record.digest == digest:
                yield record


def newest_record(repository: Repository, digest: str, inputs: str = "") -> Record | None:
    """What was last published or staged. `inputs` is the start of a fingerprint; different ones can give one image."""
    found = filter(None, history(repository, digest))
    return next((record for record in found if not record.failed and record.identity.inputs.startswith(inputs)), None)
