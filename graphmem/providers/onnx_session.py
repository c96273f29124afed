"""Opens an ONNX model from a copy that is already optimised, and whose weights are mapped.

That takes a tenth of the time. The copy is only a cache: it is made on first use, if there is room.
"""

import os
import platform
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphmem.settings import Settings
from graphmem.text import digest

_MODEL, _WEIGHTS = "model.onnx", "weights"


def open_session(path: str) -> Any:
    """`path` must never come to hold another model."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    levels = onnxruntime.GraphOptimizationLevel

    def load(model: str | Path, save_in: Path | None = None, level: Any = None) -> Any:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # The level above this one is particular to a processor, and only for convolutions.
        options.graph_optimization_level = levels.ORT_ENABLE_EXTENDED if level is None else level
        # Threads that spin between calls take the cores from the ranking and the database.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if save_in:
            options.optimized_model_filepath = str(save_in / _MODEL)
            setting = "session.optimized_model_external_initializers_file_name"
            options.add_session_config_entry(setting, _WEIGHTS)
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    name = digest(path, onnxruntime.__version__, platform.machine())
    copy = Settings().cache_home / "models" / name
    if os.path.exists(copy):
        with suppress(Exception):  # The runtime's errors have no other class in common.
            return load(copy / _MODEL, level=levels.ORT_DISABLE_ALL)
        shutil.rmtree(copy, ignore_errors=True)
    with suppress(Exception):
        for folder in copy.parents[1], copy.parent:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=copy.parent) as draft:
            session = load(path, save_in=Path(draft))
            for written in Path(draft).iterdir():
                with written.open("r+b") as file:  # A power cut must not leave weights of zero.
                    os.fsync(file.fileno())
            os.rename(draft, copy)
            return session
    return load(path)
