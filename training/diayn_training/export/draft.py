"""A bundle while it is being put together."""

import hashlib
import json
from typing import Any

from diayn_serving.bundle import Bundle
from diayn_serving.manifest import FORMAT_VERSION, MANIFEST_FILE, Manifest, Probe, version_of


class Draft:
    def __init__(self, files: dict[str, bytes], **parts: Any) -> None:
        self.files, self.parts = files, parts
        """`parts` are the manifest's fields, but for its version, hashes and test vectors."""
        self.probes: dict[str, Probe] = {}

    @classmethod
    def of(cls, bundle: Bundle) -> "Draft":
        manifest = bundle.manifest
        kept = "robot", "skills", "views", "tasks", "recipe"
        files = {name: bundle.read(name) for name in manifest.files}
        draft = cls(files, **{name: getattr(manifest, name) for name in kept})
        draft.probes = {probe.file: probe for probe in manifest.test_vectors}
        return draft

    def add_graph(self, content: bytes, probe: Probe) -> None:
        self.files[probe.file], self.probes[probe.file] = content, probe

    def sealed(self) -> dict[str, bytes]:
        """The content of every file, by name."""
        files = self.files
        document = Manifest(
            format_version=FORMAT_VERSION,
            version="",
            files={name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)},
            test_vectors=tuple(self.probes.values()),
            **self.parts,
        ).model_dump(mode="json")
        document["version"] = version_of(document)
        return files | {MANIFEST_FILE: json.dumps(document, indent=1).encode() + b"\n"}
