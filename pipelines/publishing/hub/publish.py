"""Decides what may leave the machine, and sends it."""

import json
from collections.abc import Collection, Mapping, Sequence

from upath import UPath

from tsllm.pipelines.publishing.hub.model_card import write_model_card
from tsllm.pipelines.publishing.hub.release import File, Release, require_small_folders
from tsllm.pipelines.publishing.hub.repository import Published, Repository
from tsllm.pipelines.publishing.integrity import verify
from tsllm.schemas.card import write_card
from tsllm.schemas.checkpoint import (
    CONFIG_NAME,
    HISTORY_NAME,
    MODEL_FILES,
    TRAINED_STEPS_NAME,
    WEIGHTS_NAME,
    History,
    require_checksums,
)
from tsllm.schemas.errors import UserError, file_errors, listing, suggest
from tsllm.schemas.manifest import MANIFEST_NAME, Manifest, Part
from tsllm.schemas.redaction import redact, require_no_key
from tsllm.schemas.storage import PathLike, locate, read_text, sha256_of


def publish(
    folder: PathLike,
    repo: str,
    *,
    public: bool = False,
    confirm: Collection[str] = (),
    skip: Collection[str] = (),
    replace_card: bool = False,
) -> Published:
    """Uploads a corpus or a model to the Hugging Face Hub.

    `repo` is `OWNER/NAME`. Call it again to resume or update. `confirm` names the parts whose terms you have checked
    yourself, and `skip` the parts to leave out.
    """
    root = locate(folder)
    with file_errors(f"read {root}"):
        if (root / MANIFEST_NAME).exists():
            repository = Repository(repo, "dataset")
            release = _corpus(root, repo, public, confirm, skip)
        elif (root / HISTORY_NAME).exists():
            repository = Repository(repo, "model")
            release = _model(root, repo, public, confirm, skip)
        else:
            raise UserError(f"{root} holds neither a corpus ({MANIFEST_NAME}) nor a trained model ({HISTORY_NAME}).")
    return repository.send(release, public=public, replace_card=replace_card)


def _corpus(root: UPath, repo: str, public: bool, confirm: Collection[str], skip: Collection[str]) -> Release:
    whole = Manifest.read(root)
    _require_known({"--confirm": confirm, "--skip": skip}, [part.name for part in whole.parts])
    parts = [part for part in whole.parts if part.name not in skip]
    if not parts:
        raise UserError("--skip leaves no part to publish.")
    if restricted := [part for part in parts if part.terms == "restricted"]:
        named = listing((f"{part.name} ({part.licence})" for part in restricted), 24)
        flags = _flags("--skip", [part.name for part in restricted])
        raise UserError(f"Restricted data may not be passed on: {named}.\nPublish the rest with {flags}.")
    if public:
        _require_confirmation([part.name for part in parts if part.terms != "open"], confirm)
    require_small_folders(shard.path for part in parts for shard in part.shards)
    if problems := verify(root):
        raise UserError(f"{root} is not whole, so nothing was sent: {listing(problems, 2)}. See `tsllm verify`.")

    manifest = _public_manifest(whole, parts)
    counts = manifest.counts
    return Release(
        "dataset",
        f"Publish {counts.examples:,} examples, {counts.total_tokens:,} tokens",
        write_card(manifest, repo),
        File.of_text(MANIFEST_NAME, manifest.model_dump_json(indent=1) + "\n"),
        [File(shard.path, root / shard.path, shard.bytes, shard.sha256) for shard in manifest.shards],
    )


def _public_manifest(manifest: Manifest, parts: Sequence[Part]) -> Manifest:
    names = {part.name for part in parts}
    recipe = manifest.recipe | {"parts": [part for part in manifest.recipe["parts"] if part["name"] in names]}
    cleaned = [Part(**redact(part.model_dump(exclude={"units"})), units=part.units) for part in parts]
    if len(parts) < len(manifest.parts):
        for removal in (removal for part in cleaned for removal in part.removed):
            removal.matched = "not published"  # it may name a record of a skipped part
    return manifest.model_copy(update={"recipe": redact(recipe), "parts": cleaned})


def _model(root: UPath, repo: str, public: bool, confirm: Collection[str], skip: Collection[str]) -> Release:
    """Weights hold no rows, but can learn some by heart."""
    if skip:
        raise UserError("--skip is for corpora: a part cannot be taken out of a model.")
    if missing := [name for name in MODEL_FILES if not (root / name).is_file()]:
        raise UserError(f"{root} is not a whole model: it lacks {listing(missing)}. Let `tsllm train` finish.")
    history = History.model_validate(redact(History.read(root).model_dump(mode="json")))
    parts = [part for stage in history.stages for part in stage.corpus.parts]
    _require_known({"--confirm": confirm}, {part.name for part in parts})
    restricted = sorted({part.name for part in parts if part.terms == "restricted"})
    if public and restricted:
        raise UserError(f"The model was trained on restricted data ({listing(restricted)}), so it may not be public.")
    _require_confirmation(
        sorted({part.name for part in parts if part.terms != "open"}) if public else restricted, confirm
    )
    _require_whole_weights(root / WEIGHTS_NAME)

    try:
        config = redact(dict(json.loads(read_text(root / CONFIG_NAME))))
        checksums = dict(config.get("sha256", {}))  # version 1 has none
    except (RecursionError, TypeError, ValueError) as error:
        raise UserError(f"{root / CONFIG_NAME} is damaged: {error}.") from error
    require_checksums(root, checksums, "Nothing was sent.")
    training = history.model_dump_json(indent=1) + "\n"
    require_no_key(training, HISTORY_NAME)
    as_they_are = [root / name for name in MODEL_FILES if name not in (CONFIG_NAME, HISTORY_NAME)]
    if (root / TRAINED_STEPS_NAME).is_file():
        as_they_are.append(root / TRAINED_STEPS_NAME)
    return Release(
        "model",
        f"Publish a model trained on {sum(stage.tokens for stage in history.stages):,} tokens",
        write_model_card(history, repo, is_map4ts=bool(config.get("guides"))),
        File.of_text(CONFIG_NAME, json.dumps(config, indent=1) + "\n"),
        [
            *(File(file.name, file, file.stat().st_size, sha256_of(file)) for file in as_they_are),
            File.of_text(HISTORY_NAME, training),
        ],
    )


def _require_whole_weights(path: UPath) -> None:
    """A safetensors file begins with the length of its JSON header, which says where each tensor ends."""
    size = path.stat().st_size
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        try:
            header = json.loads(file.read(min(length, size, 100_000_000)))
            end = max(tensor["data_offsets"][1] for name, tensor in header.items() if name != "__metadata__")
        except (ValueError, KeyError, TypeError, AttributeError):
            end = None
    if end != size - length - 8:
        raise UserError(f"{path} is cut short or damaged, so nothing was sent.")


def _require_known(options: Mapping[str, Collection[str]], parts: Collection[str]) -> None:
    for option, names in options.items():
        for name in names:
            if name not in parts:
                raise UserError(f"{option}: no part is named {name!r}. {suggest(name, parts)}")


def _require_confirmation(parts: Sequence[str], confirm: Collection[str]) -> None:
    if unsure := [name for name in parts if name not in confirm]:
        raise UserError(
            f"The terms of {listing(unsure, 24)} are not known to allow this upload.\n"
            f"If you have checked that they do, add {_flags('--confirm', unsure)}."
        )


def _flags(option: str, names: Sequence[str]) -> str:
    return "`" + " ".join(f"{option} {name}" for name in names) + "`"
