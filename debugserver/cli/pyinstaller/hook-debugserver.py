"""A build holds no source, so this puts in it a list of the game's files and their hashes, for `blackbox()`."""

import json
import os
from pathlib import Path
from typing import Any

from PyInstaller.config import CONF  # type: ignore[import-untyped]
from PyInstaller.utils.hooks import copy_metadata  # type: ignore[import-untyped]

from debugserver.core import ownership
from debugserver.recording.locating import describe_source

datas = copy_metadata("tecs")
hiddenimports = ["debugserver.recording.inputs.tape", "debugserver.cli.play.running"]


def hook(api: Any) -> None:
    script = api.analysis.inputs[-1]
    sources = {}
    for node in api.module_graph.iter_graph():
        file = str(getattr(node, "filename", None))
        is_demo = str(node.identifier).startswith("debugserver.")
        if file.endswith((".py", ".pyw")) and not is_demo and os.path.isfile(file) and ownership.is_recorded(file):
            is_script = type(node).__name__ == "Script"
            inside = node.identifier.replace(".", "/") + ("/__init__" if Path(file).stem == "__init__" else "")
            path = Path(os.path.relpath(file, os.path.dirname(script))).as_posix()
            source = describe_source(path, "__main__" if is_script else node.identifier, Path(file).read_bytes())
            if not is_script or os.path.samefile(file, script):
                sources[f"{Path(file).stem if is_script else inside}.py"] = [
                    source.path,
                    source.module,
                    source.digest,
                    source.crlf_digest,
                ]
    manifest = Path(CONF["workpath"], ownership.BUNDLE_MANIFEST)
    manifest.write_text(json.dumps(sources))
    api.add_datas([(str(manifest), ".")])
