"""The versions on which a result depends."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def versions() -> dict[str, str]:
    packages = ("tailfan", "numpy", "scipy", "pandas", "jax", "holidays")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


@cache
def fingerprint() -> str:
    """A hash of tailfan's source and of the libraries' versions."""
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    libraries = {name: text for name, text in versions().items() if name != "python"}
    return hashlib.sha256(source + repr(libraries).encode()).hexdigest()
