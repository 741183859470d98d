"""Editing a checkpoint and mending its checksum, by the recipe in docs/formats.md."""

import json
from hashlib import sha256


def forged(file, edit):
    data = json.loads(file.read_text())
    del data["checksum"]
    edit(data)
    text = json.dumps(data, sort_keys=True, separators=(",", ":"))
    file.write_text(json.dumps({**data, "checksum": sha256(text.encode()).hexdigest()}))
