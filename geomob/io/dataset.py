"""A folder of Parquet parts that can be resumed, and that has its name only once it is whole."""

import json
import os
import shutil
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geomob.errors import InputError, MissingFileError, OutputExistsError
from geomob.files import MANIFEST, UNFINISHED, AnyPath
from geomob.io.table_writers import write_tables


@dataclass(frozen=True)
class Dataset:
    """Parts gather in a sibling folder, under names that no reader takes for Parquet."""

    path: Path

    @classmethod
    def checked(cls, path: AnyPath, overwrite: bool) -> "Dataset":
        """Refuse, before any work, a folder that cannot or must not be written."""
        dataset = cls(Path(path).expanduser().resolve())
        if not dataset.path.parent.is_dir():
            raise MissingFileError(f"There is no folder '{dataset.path.parent}'. Create it first.")
        for folder in (dataset.path, dataset.staging):
            if folder.exists() and not _is_ours(folder):
                raise OutputExistsError(
                    f"'{folder}' holds something other than a `dataset`. Choose another name."
                )
        if (dataset.path / MANIFEST).exists() and not overwrite:
            raise OutputExistsError(
                f"'{path}' is a finished dataset, which analyze can map. To run again, choose "
                f"another name or `overwrite`."
            )
        return dataset

    @property
    def staging(self) -> Path:
        """The folder of the run in progress."""
        return self.path.with_name(self.path.name + UNFINISHED)

    def interrupted_run(self) -> dict[str, Any]:
        """Return the record of the run that was left unfinished, if any."""
        manifest = self.staging / MANIFEST
        return json.loads(manifest.read_bytes()) if manifest.exists() else {}

    def begin(self, run: dict[str, Any], overwrite: bool) -> int:
        """Start, or resume the same run. Return the bytes that are already written."""
        earlier = self.interrupted_run()
        before, now = (
            record | json.loads(record.get("parameters", "{}")) for record in (earlier, run)
        )
        differing = [
            name
            for name in now
            if earlier and name != "parameters" and before.get(name) != now[name]
        ]
        if differing and not overwrite:
            raise InputError(
                f"'{self.staging.name}' is from a run with another '{differing[0]}': "
                f"{str(before.get(differing[0]))[:80]}. "
                "Repeat that run to resume it, or use `overwrite` to start afresh."
            )
        if differing:
            shutil.rmtree(self.staging)
        self.staging.mkdir(exist_ok=True)
        self._clear_drafts()
        draft = self._draft()
        draft.write_text(json.dumps(run, indent=2), encoding="utf-8")
        _settle(draft, self.staging / MANIFEST)
        return self.bytes_done()

    def bytes_done(self) -> int:
        """Return the size of the parts written so far."""
        return sum(part.stat().st_size for part in self.staging.glob("part-*"))

    def has(self, part: int) -> bool:
        """Say whether a part is written."""
        if not (self.staging / MANIFEST).exists():
            raise InputError(
                f"A worker cannot see '{self.staging}'. Put the `dataset` on a disk that all share."
            )
        return any(
            self._part(part).with_suffix(suffix).exists() for suffix in (".done", ".parquet")
        )

    def write(self, part: int, tables: Iterable[Any], run: dict[str, Any]) -> None:
        """Write a part, whole or not at all."""
        draft = self._draft()
        write_tables(draft, tables, run)
        _settle(draft, self._part(part))

    def finish(self) -> None:
        """Give the parts, and then the folder, their real names."""
        self._clear_drafts()
        for part in self.staging.glob("*.done"):
            part.rename(part.with_suffix(".parquet"))
        if self.path.exists():
            old = self.path.rename(self.path.with_name(f".geomob-{uuid.uuid4().hex}"))
            shutil.rmtree(old)
        self.staging.rename(self.path)

    def _clear_drafts(self) -> None:
        for draft in self.staging.glob(".draft-*"):
            draft.unlink()

    def _part(self, part: int) -> Path:
        return self.staging / f"part-{part:07d}.done"

    def _draft(self) -> Path:
        return self.staging / f".draft-{uuid.uuid4().hex}"


def _is_ours(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    names = [
        file.name for file in folder.iterdir() if not file.name.startswith((".draft-", ".DS_Store"))
    ]
    return not names or (
        MANIFEST in names and all(name == MANIFEST or name.startswith("part-") for name in names)
    )


def _settle(draft: Path, final: Path) -> None:
    """Rename only what is on the disk, so that not even a power cut leaves half a part."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(final)
