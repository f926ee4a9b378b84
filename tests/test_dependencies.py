import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support import ROOT


def test_every_library_that_the_code_imports_is_declared():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    project, folders = settings["project"], settings["tool"]["setuptools"]["package-dir"].values()
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines]
    declared = {canonicalize_name(Requirement(line).name) for line in [*project["dependencies"], *extras]}
    code = "".join(file.read_text("utf-8") for folder in folders for file in (ROOT / folder).rglob("*.py"))
    imported = set(re.findall(r"^ *(?:import|from(?= [\w.]+ import )) (\w+)", code, re.MULTILINE))
    providers = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"tsllm"}:
        assert declared.intersection(map(canonicalize_name, providers.get(module, [module]))), module
