"""Takes the code that the launcher runs to the workers: tsllm as a wheel, and plug-ins inside the job."""

import base64
import hashlib
import importlib
import importlib.metadata
import importlib.util
import io
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path

from packaging.requirements import Requirement

from tsllm.schemas.errors import UserError
from tsllm.schemas.plugins import plugin_modules

_PACKAGES = ("schemas", "analysis", "sources", "templates", "pipelines", "model", "evaluation", "cli")
_CODE = (".py", ".jinja", ".yaml")
_STORAGE_DRIVERS = ("gcsfs", "s3fs")
_PLUGIN_BYTES = 4 << 20  # more is surely a folder of other things

# Each worker has one core, so the libraries' own thread pools would only compete.
ONE_THREAD = {
    "TOKENIZERS_PARALLELISM": "false",
    "POLARS_MAX_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def _files_of(module: str) -> dict[str, Path]:
    """By their place in a wheel. Nothing is imported."""
    spec = importlib.util.find_spec(module)
    if spec is None:
        return {}
    if spec.submodule_search_locations is None:
        file = Path(str(spec.origin))
        return {own.name: own for own in (file, *map(file.with_suffix, _CODE)) if own.is_file()}
    files = {
        f"{module.replace('.', '/')}/{file.relative_to(folder).as_posix()}": file
        for folder in spec.submodule_search_locations
        for file in sorted(Path(folder).rglob("*"))
        if file.is_file()
    }
    return {name: file for name, file in files.items() if "/." not in name and "/__pycache__/" not in name}


@cache
def code_checksum() -> str:
    """Hashes all the code and templates that a worker may run."""
    digest = hashlib.sha256()
    for package in ("schemas", "analysis", "sources", "templates", "pipelines"):
        for file in _files_of(f"tsllm.{package}").values():
            if file.suffix in _CODE:
                digest.update(file.read_bytes().replace(b"\r\n", b"\n"))  # a checkout may change the line ends
    return digest.hexdigest()[:24]


def write_wheel(folder: Path, *, pinned: bool) -> Path:
    """Writes a wheel of tsllm as it runs here. With `pinned`, it requires the dependencies' local versions."""
    try:
        installed = importlib.metadata.distribution("tsllm")
    except importlib.metadata.PackageNotFoundError as error:
        raise UserError("A remote build needs tsllm installed. Run `pip install -e .` in the checkout.") from error
    needs = [Requirement(line) for line in installed.requires or []]
    lines = [str(need) for need in needs if need.marker is None]
    if pinned:
        names = [*(need.name for need in needs if need.marker is None), *_STORAGE_DRIVERS]
        here = [found for name in names for found in list(importlib.metadata.distributions(name=name))[:1]]
        lines += [f"{found.name}=={found.version.partition('+')[0]}" for found in here]

    info = f"tsllm-{installed.version}.dist-info"
    files = {name: file.read_bytes() for own in _PACKAGES for name, file in _files_of(f"tsllm.{own}").items()}
    metadata = ["Metadata-Version: 2.1", "Name: tsllm", f"Version: {installed.version}"]
    files[f"{info}/METADATA"] = "\n".join([*metadata, *(f"Requires-Dist: {line}" for line in lines), ""]).encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: tsllm\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [f"{name},sha256={_record_hash(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    wheel = folder / f"tsllm-{installed.version}-py3-none-any.whl"
    wheel.write_bytes(_zipped(files))
    return wheel


def _record_hash(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def _zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def pack_plugins(classes: Iterable[type], modules: Iterable[str] = ()) -> bytes:
    """The code and templates of `modules`, of those behind `classes`, and of those imported from beside them."""
    names = sorted({*plugin_modules(classes), *modules})
    files = {
        name: file.read_bytes() for module in names for name, file in _files_of(module).items() if file.suffix in _CODE
    }
    packed = _zipped(files) if files else b""
    if len(packed) > _PLUGIN_BYTES:
        raise UserError(f"The plug-ins' code ({', '.join(names)}) exceeds {_PLUGIN_BYTES >> 20} MiB zipped.")
    return packed


@lru_cache
def unpack_plugins(packed: bytes) -> None:
    """Makes packed plug-ins importable.

    A package that is installed with the same code stays in use, since it has its data and compiled files too.
    """
    if not packed:
        return
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        modules = {name: name.partition("/")[0].partition(".")[0] for name in archive.namelist()}
        here = {name: file for module in set(modules.values()) for name, file in _files_of(module).items()}
        same = {name for name in modules.keys() & here if here[name].read_bytes() == archive.read(name)}
        other = {module for name, module in modules.items() if name not in same}
        if not other:
            return
        folder = tempfile.mkdtemp(prefix="tsllm-plugins-")
        archive.extractall(folder, [name for name, module in modules.items() if module in other])
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
