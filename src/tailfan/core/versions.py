"""The versions on which a result depends."""

import platform
from functools import cache
from importlib.metadata import version


@cache
def versions() -> dict[str, str]:
    packages = ("tailfan", "numpy", "scipy", "pandas", "jax", "holidays")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
