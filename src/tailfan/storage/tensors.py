"""Named arrays with a JSON manifest in one safetensors file. Nothing in it is ever run."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from tailfan.core.errors import InputError


def _digest(manifest: str, arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(manifest.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def pack(arrays: Mapping[str, np.ndarray], manifest: Mapping[str, Any]) -> bytes:
    plain, text = (
        {name: np.array(array, order="C") for name, array in arrays.items()},
        json.dumps(manifest, default=float),
    )
    return safetensors.numpy.save(plain, {"tailfan": text, "sha256": _digest(text, plain)})


def unpack(path: Path, newest: int) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """A file's arrays and manifest, whose "format" must not be above `newest`."""
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a saved model' if path.is_dir() else 'no such file'}")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if "tailfan" not in metadata:
                raise InputError(f"{path}: a safetensors file, but not one that tailfan saved")
            manifest = json.loads(metadata["tailfan"])
            if manifest["format"] > newest:
                raise InputError(f"{path}: saved by a newer tailfan in format {manifest['format']}; upgrade to open it")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (safetensors.SafetensorError, OSError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path}: cut short, damaged or not a saved model ({str(error)[:80]})") from error
    if metadata.get("sha256") != _digest(metadata["tailfan"], arrays):
        raise InputError(f"{path}: damaged: its contents do not match their checksum")
    return arrays, manifest
