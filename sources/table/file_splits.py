"""Whether the names of a folder's files state their splits. `train_delays.csv` and `blood_test.csv` need not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Split
from tsllm.sources.split_names import has_both_sides, split_in, split_of_folder
from tsllm.sources.table.files import stem_of

_OTHER_MEANING = re.compile(r"(?i:(?<![a-z])dev(?![a-z]))|\bVAL\b")  # an environment or a device; a ticker


def splits_by_name(files: Sequence[str], chosen: Sequence[str]) -> dict[str, Split]:
    """Finds the split that each file's name states. Files that are not `chosen` still show what the names mean."""
    named: dict[str, Split] = {}
    plain: dict[str, Split] = {}  # `test.csv`, `test/`, or `sales_test.csv` beside `sales.csv`
    stems = set(map(stem_of, files))
    for file in files:
        stem = stem_of(file)
        if split := next(filter(None, map(split_of_folder, file.split("/")[:-1])), None):
            named[file] = plain[file] = split
        elif found := split_in(stem):
            named[file] = found.split
            is_bare = split_of_folder(stem) and not re.search("[0-9]", stem)  # test_1.csv may be an experiment
            if is_bare or (found.is_last and found.before in stems):
                plain[file] = found.split
    plain = {file: split for file, split in plain.items() if not _OTHER_MEANING.search(file)}
    if not has_both_sides(named.values()):
        return plain if len(plain) < len(files) and "train" not in plain.values() else {}
    if plain or _has_pair(named):
        return named
    if later := [file for file in chosen if named.get(file, "train") != "train"]:
        training = next(file for file, split in named.items() if split == "train")
        raise UserError(
            f"the names {training} and {later[0]} may or may not state splits. If they do, put the files in folders "
            f"named train and {named[later[0]]}. If not, rename one, or give each file a part of its own."
        )
    return {}


def _has_pair(files: Iterable[str]) -> bool:
    """Such as `sales_train_2023` and `sales_test_2024`, whose other words are the same."""
    splits = defaultdict(list)
    for file in files:
        if found := split_in(stem_of(file)):
            splits[re.sub(r"[\W\d_]", "", found.before.lower()), found.after].append(found.split)
    return any(map(has_both_sides, splits.values()))
