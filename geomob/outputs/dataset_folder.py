"""A folder of Parquet parts that can be resumed, and that has its name only once it is whole."""

import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from geomob.errors import InputError, OutputExistsError, listing, log
from geomob.files import MANIFEST, UNFINISHED, read_manifest
from geomob.io.table_writers import TableWriter
from geomob.scratch import reserved, room_for
from geomob.simulation.record import Record

_PART = re.compile(r"part-[0-9]{7}\.(done|parquet)")
_DRAFT = re.compile(r"\.draft-[0-9a-f]{32}")
_FINDER_NOTES = ".DS_Store"  # macOS puts one in any folder that it shows.
_EXPLAINED = {
    "scenario_sha256": "its changes applied to other zones, roads or times. An 'area' file may "
    "have been edited since, or a column that 'zones' or 'where' reads"
}


@dataclass(frozen=True)
class DatasetFolder:
    """Parts gather in a sibling folder, under names that no reader takes for Parquet."""

    path: Path

    @classmethod
    @contextmanager
    def claimed(cls, path: Path, overwrite: bool) -> Iterator["DatasetFolder"]:
        """Keep a folder for this run, and give it its name if the run ends well."""
        dataset = cls(path.resolve())
        with reserved(dataset.path):
            for folder in (dataset.path, dataset.staging):
                _require_ours(folder)
            if (dataset.path / MANIFEST).exists() and not overwrite:
                raise OutputExistsError(
                    f"'{path}' is a finished dataset, which analyze can map. To run again, choose "
                    f"another name or `overwrite`."
                )
            yield dataset
            dataset._finish()

    @property
    def staging(self) -> Path:
        """The folder of the run in progress."""
        return self.path.with_name(self.path.name + UNFINISHED)

    def interrupted_run(self, overwrite: bool) -> Record:
        """Return the record of the unfinished run, if there is one that can be resumed."""
        try:
            return read_manifest(self.staging) if (self.staging / MANIFEST).exists() else {}
        except InputError:
            if overwrite:
                return {}
            raise

    def begin(self, run: Record, overwrite: bool) -> int:
        """Start, or resume the same run. Return the bytes that are already written."""
        earlier = self.interrupted_run(overwrite)
        before, now = (
            record | json.loads(record.get("parameters", "{}")) for record in (earlier, run)
        )
        # An input such as a scenario is recorded only if it was given, so either may lack a name.
        names = [name for name in now | before if name != "parameters"] if earlier else []
        differing = [name for name in names if before.get(name) != now.get(name)]
        if "geomob_version" in differing and not overwrite:
            raise InputError(
                f"'{self.staging.name}' was begun by geomob {before.get('geomob_version')}, whose "
                "visits may differ. Finish it with that version, or start afresh with `overwrite`."
            )
        if differing and not overwrite:
            # These follow from other settings, which say more of why.
            name = min(differing, key=lambda own: own in ("scenario_sha256", "start_time"))
            was = "it had none" if before.get(name) is None else str(before[name])[:80]
            if name.endswith("_sha256") and before.get(name) and now.get(name):
                was = _EXPLAINED.get(name, "its content differed")
            raise InputError(
                f"'{self.staging.name}' is from a run with another '{name}': {was}. "
                "Repeat that run to resume it, or use `overwrite` to start afresh."
            )
        if differing or not earlier:
            _clear(self.staging)
        self.staging.mkdir(exist_ok=True)
        self._clear_drafts()
        draft = self._draft()
        with room_for(self.path):
            draft.write_text(json.dumps(run, indent=2), encoding="utf-8")
            _sync_and_rename(draft, self.staging / MANIFEST)
        return self.bytes_done()

    def bytes_done(self) -> int:
        """Return the size of the parts written so far."""
        return sum(part.stat().st_size for part in _named(self.staging, _PART))

    def has(self, part: int) -> bool:
        """Say whether a part is written."""
        if not (self.staging / MANIFEST).exists():
            raise InputError(
                f"A worker cannot see '{self.staging}'. Put the `dataset` on a disk that all share."
            )
        return any(
            self._part(part).with_suffix(suffix).exists() for suffix in (".done", ".parquet")
        )

    def count_visits(self) -> int:
        """Return the rows of the parts written so far."""
        return sum(pq.read_metadata(part).num_rows for part in _named(self.staging, _PART))

    @contextmanager
    def writing(self, part: int, run: Record) -> Iterator[TableWriter]:
        """Write a part, whole or not at all."""
        draft = self._draft()
        with room_for(self.path):
            with closing(TableWriter(draft, run)) as writer:
                yield writer
            _sync_and_rename(draft, self._part(part))

    def _finish(self) -> None:
        """Give the parts, and then the folder, their real names. Other files stay in it."""
        self._clear_drafts()
        for part in _named(self.staging, _PART):
            part.rename(part.with_suffix(".parquet"))
        if self.path.exists():
            self._take_over_folder()
        self.staging.rename(self.path)
        if others := _other_files(self.path):
            log.warning(
                f"'{self.path.name}' also holds {listing(others)}, which geomob did not write. "
                "Move that out before you read the folder as one table."
            )

    def _take_over_folder(self) -> None:
        """Remove the earlier dataset, and carry over whatever was saved beside it meanwhile."""
        if twice := [name for name in _other_files(self.path) if (self.staging / name).exists()]:
            raise OutputExistsError(
                f"Both '{self.path}' and '{self.staging.name}' hold {listing(twice)}. "
                "Move that out of the first, and repeat the command to finish the run."
            )
        _clear(self.path)
        for file in list(self.path.iterdir()):
            file.replace(self.staging / file.name)
        self.path.rmdir()

    def _clear_drafts(self) -> None:
        for draft in _named(self.staging, _DRAFT):
            draft.unlink()

    def _part(self, part: int) -> Path:
        return self.staging / f"part-{part:07d}.done"

    def _draft(self) -> Path:
        return self.staging / f".draft-{uuid.uuid4().hex}"


def _named(folder: Path, name: re.Pattern[str]) -> list[Path]:
    return [file for file in folder.glob("*") if name.fullmatch(file.name)]


def _own_files(folder: Path) -> list[Path]:
    """List what geomob wrote. The manifest vouches for the parts, so it comes last."""
    drafts, manifest = _named(folder, _DRAFT), folder / MANIFEST
    return [*drafts, *_named(folder, _PART), manifest] if manifest.exists() else drafts


def _other_files(folder: Path) -> list[str]:
    others = set(folder.glob("*")) - {*_own_files(folder), folder / _FINDER_NOTES}
    return sorted(file.name for file in others)


def _clear(folder: Path) -> None:
    for file in _own_files(folder):
        file.unlink()


def _require_ours(folder: Path) -> None:
    if folder.is_file():
        raise OutputExistsError(f"'{folder}' is a file. Choose another name for the `dataset`.")
    if others := _other_files(folder):
        raise OutputExistsError(
            f"'{folder}' holds something other than a `dataset`: {listing(others, 3)}. "
            "Move that out, or choose another name."
        )


def _sync_and_rename(draft: Path, final: Path) -> None:
    """Rename only what is on the disk, so that not even a power cut leaves half a part."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(final)
