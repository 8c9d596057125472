"""The portable map file: a zip of one JSON description and plain NumPy arrays, with no pickle."""

import io
import json
import zipfile
import zlib
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from lsk_tui.analysis.routing.cascade import Policy
from lsk_tui.analysis.routing.clusters import Clusters
from lsk_tui.analysis.routing.confidence import Calibration
from lsk_tui.analysis.routing.language_map import LanguageMap, Origin
from lsk_tui.analysis.routing.results import Theme
from lsk_tui.analysis.routing.router import Features, Kind, PlaceTable, Router, Subject
from lsk_tui.errors import LskError
from lsk_tui.records import LETTERS

FORMAT = "lsk-map"
VERSION = 2
MAX_BYTES = 2_000_000_000
DESCRIPTION = "map.json"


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
    router, policy = source.router, source.policy
    description = _Description(
        name=source.name,
        origin=source.origin,
        languages=source.languages,
        router=router.features.kind,
        gain=router.gain,
        threshold=router.subject.threshold,
        by_skill=policy.by_skill,
        safe_lead=policy.safe_lead,
        depth=policy.depth,
        themes=source.themes,
        texts=source.texts,
        fingerprints=sorted(source.fingerprints),
        places=router.table.places if router.table else (),
        calibration=source.calibration,
    )
    arrays: dict[str, NDArray[Any]] = {
        "overall": router.overall,
        "order": router.order,
        "eligible": router.eligible,
        "axes": router.features.axes,
        "shifts": router.features.shifts,
        "weights": router.weights,
        "offset": router.offset,
        "vectors": router.subject.vectors,
        "skill": policy.skill,
        "habits": policy.habits,
        "centres": source.clusters.centres,
        "orders": source.clusters.orders,
        "labels": source.clusters.labels,
        "outcomes": source.outcomes,
    }
    if table := router.table:
        arrays |= {"advantages": table.advantages, "local": table.local}
        arrays |= {"ease": table.ease, "questions": table.questions}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        text = description.model_dump_json(exclude_none=True)
        archive.writestr(zipfile.ZipInfo(DESCRIPTION), text, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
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
    def array(name: str, kind: str, *shape: int | None) -> NDArray[Any]:
        stream = io.BytesIO(archive.read(f"{name}.npy"))
        found = np.lib.format.read_array(stream, allow_pickle=False)
        fits = all(wanted in (None, size) for wanted, size in zip(shape, found.shape, strict=True))
        if found.dtype.kind != kind or not fits or not np.isfinite(found).all():
            raise ValueError(name)
        return found

    width, count = len(described.languages), len(described.themes)
    vectors = array("vectors", "f", len(described.texts), None)
    dimensions = vectors.shape[1]
    axes = array("axes", "f", None, dimensions)
    table, rows = None, len(described.places)
    if described.router == "places":
        table = PlaceTable(
            described.places,
            array("advantages", "f", rows, width),
            array("local", "b", rows, width),
            array("ease", "f", rows),
            array("questions", "i", rows),
        )
    router = Router(
        overall=array("overall", "f", width),
        order=array("order", "i", width),
        eligible=array("eligible", "b", width),
        features=Features(described.router, axes, array("shifts", "f", len(axes))),
        weights=array("weights", "f", len(axes), width),
        offset=array("offset", "f", width),
        gain=described.gain,
        subject=Subject(vectors, described.threshold),
        table=table,
    )
    skill = array("skill", "f", width)
    habits = array("habits", "f", len(LETTERS) + 1, width, len(LETTERS))
    clusters = Clusters(
        array("centres", "f", count, dimensions),
        array("orders", "i", count, width),
        array("labels", "i", described.origin.questions),
    )
    sound = (
        len(set(described.languages)) == width,
        (np.sort(np.vstack([router.order, clusters.orders])) == np.arange(width)).all(),
        router.eligible.any(),
        rows > 0 if table else len(axes) > 0 or not router.routes,
        habits.min() > 0,
    )
    if not all(sound):
        raise ValueError(sound)
    return LanguageMap(
        name=described.name,
        origin=described.origin,
        languages=described.languages,
        router=router,
        policy=Policy(skill, habits, described.by_skill, described.safe_lead, described.depth),
        clusters=clusters,
        themes=described.themes,
        texts=described.texts,
        outcomes=array("outcomes", "f", len(described.texts), width),
        fingerprints=frozenset(described.fingerprints),
        calibration=described.calibration,
    )
