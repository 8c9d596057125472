"""The portable map file: a zip of one JSON description and plain NumPy arrays, with no pickle."""

import io
import json
import zipfile
import zlib
from dataclasses import fields
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from lsk_tui.analysis.routing.by_place import PlaceTable
from lsk_tui.analysis.routing.cascade import Policy
from lsk_tui.analysis.routing.clusters import Clusters
from lsk_tui.analysis.routing.confidence import Calibration
from lsk_tui.analysis.routing.language_map import LanguageMap, Origin
from lsk_tui.analysis.routing.results import Theme
from lsk_tui.analysis.routing.router import Features, Kind, Router, Subject
from lsk_tui.errors import LskError
from lsk_tui.records import LETTERS

FORMAT = "lsk-map"
VERSION = 2
MAX_BYTES = 2_000_000_000
DESCRIPTION = "map.json"
# Each array's kind and shape, in the file's order. Like the description's fields, an array has the name of
# the field that holds it in a map or in one of its parts. Sizes with the same name must be equal.
ARRAYS: dict[str, tuple[str, tuple[str, ...]]] = {
    "overall": ("f", ("languages",)),
    "order": ("i", ("languages",)),
    "eligible": ("b", ("languages",)),
    "axes": ("f", ("features", "dimensions")),
    "shifts": ("f", ("features",)),
    "weights": ("f", ("features", "languages")),
    "offset": ("f", ("languages",)),
    "vectors": ("f", ("texts", "dimensions")),
    "skill": ("f", ("languages",)),
    "habits": ("f", ("choices", "languages", "letters")),
    "centres": ("f", ("themes", "dimensions")),
    "orders": ("i", ("themes", "languages")),
    "labels": ("i", ("questions",)),
    "outcomes": ("f", ("texts", "languages")),
    "advantages": ("f", ("places", "languages")),
    "local": ("b", ("places", "languages")),
    "ease": ("f", ("places",)),
    "questions": ("i", ("places",)),
}


class _Description(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    format: str = FORMAT
    version: int = VERSION
    name: str = Field(min_length=1)
    origin: Origin
    languages: tuple[Annotated[str, Field(min_length=1)], ...] = Field(min_length=1)
    router: Kind
    gain: float
    threshold: float
    by_skill: bool
    safe_lead: float = Field(ge=0)
    depth: int = Field(ge=1)
    themes: tuple[Theme, ...] = Field(min_length=1)
    texts: tuple[str, ...] = Field(min_length=1)
    fingerprints: list[str]
    places: tuple[str, ...] = ()
    calibration: Calibration | None = None


def encode(source: LanguageMap) -> bytes:
    """The bytes of a map's file. Equal maps give equal bytes."""
    router = source.router
    parts = source, source.policy, source.clusters, router, router.features, router.subject, router.table
    values = {name: value for part in parts if part for name, value in vars(part).items()}
    values |= {"router": router.features.kind, "fingerprints": sorted(source.fingerprints)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        text = _Description(**values).model_dump_json(exclude_none=True)
        archive.writestr(zipfile.ZipInfo(DESCRIPTION), text, zipfile.ZIP_DEFLATED)
        for name in (name for name in ARRAYS if name in values):
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, values[name], allow_pickle=False)
    return buffer.getvalue()


def decode(data: bytes, origin: str) -> LanguageMap:
    """The map in a file's bytes. `origin` names the file in an error."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise too_large(origin)
            described = json.loads(archive.read(DESCRIPTION))
            if described["format"] != FORMAT:
                raise ValueError(described["format"])
            if described["version"] > VERSION:
                raise LskError(
                    f"{origin} is a map of format {described['version']}, and this lsk reads {VERSION}.",
                    "Upgrade lsk.",
                )
            return _assemble(_Description.model_validate(described), archive)
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError),
        *(KeyError, TypeError, ValueError, MemoryError),
    ) as error:
        raise LskError(
            f"{origin} is damaged or is not a map.", "Write it again with `lsk export map`."
        ) from error


def too_large(origin: str) -> LskError:
    return LskError(f"{origin} is too large for a map: the limit is {MAX_BYTES // 10**9} GB.")


def _assemble(described: _Description, archive: zipfile.ZipFile) -> LanguageMap:
    values = dict(described) | {"kind": described.router, "fingerprints": frozenset(described.fingerprints)}
    sizes = {name: len(values[name]) for name in ("languages", "texts", "themes", "places")}
    sizes |= {"questions": described.origin.questions, "choices": len(LETTERS) + 1, "letters": len(LETTERS)}

    def array(name: str) -> NDArray[Any]:
        kind, shape = ARRAYS[name]
        found = np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
        fits = all(sizes.setdefault(it, size) == size for it, size in zip(shape, found.shape, strict=True))
        if found.dtype.kind != kind or not fits or not np.isfinite(found).all():
            raise ValueError(name)
        return found

    def part(record: Any, **given: object) -> Any:
        """A dataclass, with each field taken by its name from the arrays, `given` or the description."""
        known, names = values | given, [field.name for field in fields(record)]
        return record(*(array(name) if name in ARRAYS else known[name] for name in names))

    table = part(PlaceTable) if described.router == "places" else None
    router = part(Router, features=part(Features), subject=part(Subject), table=table)
    found: LanguageMap = part(LanguageMap, router=router, policy=part(Policy), clusters=part(Clusters))
    sound = (
        len(set(found.languages)) == sizes["languages"],
        (np.sort(np.vstack([router.order, found.clusters.orders])) == np.arange(sizes["languages"])).all(),
        router.eligible.any(),
        sizes["places" if table else "features"] > 0 or not router.routes,
        found.policy.habits.min() > 0,
    )
    if not all(sound):
        raise ValueError(sound)
    return found
