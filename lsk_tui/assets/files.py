"""Large files: downloading and hashing them with progress, and replacing them in one step.

For the Hugging Face hub, huggingface_hub gives the address, the token and the checksum. The transfer is
ours, because the library throws a partial file away when its process ends.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import IO, TYPE_CHECKING

from filelock import FileLock, Timeout

from lsk_tui.errors import LskError
from lsk_tui.events import TICK_SECONDS, Job, Progress, Tick
from lsk_tui.settings import Settings
from lsk_tui.text import byte_size

if TYPE_CHECKING:
    import httpx2

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # huggingface_hub reads it once, on import

BLOCK = 1 << 22
PROGRESS_BYTES = 1 << 20  # between two reports of a download
TIMEOUT_SECONDS = 120
ATTEMPTS = 3
AIR_GAP_REMEDY = "Fetch it with `lsk pull` on a connected machine and carry it over with `lsk bundle`."


@dataclass
class Transfer:
    """One progress bar over the bytes of several files."""

    task: str
    total: int
    done: int = 0

    def advance(self, size: int) -> Progress:
        self.done += size
        return Progress(self.task, self.done, self.total, "bytes")

    def copy(self, source: IO[bytes], target: IO[bytes] | None = None) -> Job[str]:
        """Read `source` to its end, into `target` if there is one, and return its SHA-256."""
        checksum = hashlib.sha256()
        while block := source.read(BLOCK):
            checksum.update(block)
            if target:
                target.write(block)
            yield self.advance(len(block))
        return checksum.hexdigest()


def file_sha256(path: Path, task: str) -> Job[str]:
    with path.open("rb") as file:
        return (yield from Transfer(task, path.stat().st_size).copy(file))


def require_space(needs: Mapping[Path, int], remedy: str) -> None:
    """Refuse unless each folder, which need not exist yet, has room for its bytes. One disk's add up."""
    disks: dict[int, int] = {}
    for folder, size in needs.items():
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        device = existing.stat().st_dev
        disks[device] = disks.get(device, 0) + size
        if disks[device] > (free := shutil.disk_usage(existing).free):
            cause = f"This needs {byte_size(disks[device])}, and {folder} has {byte_size(free)} free."
            raise LskError(cause, remedy)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A locked scratch folder to unpack into, so that a stop or a full disk leaves no half asset."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock", thread_local=False):
        shutil.rmtree(folder, ignore_errors=True)  # what a killed installation left
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def move_into_place(staged: Path, target: Path) -> None:
    """Rename a file or folder inside `staging` to `target`. What was there is deleted with the staging."""
    if os.path.lexists(target):
        target.rename(f"{staged}.old")
    staged.rename(target)


def download(
    url: str, target: Path, *, task: str, sha256: str | None = None, headers: Mapping[str, str] = {}
) -> Job[Path]:
    """Fetch `url` to `target`, which appears only when whole. An interrupted download is continued."""
    target.parent.mkdir(parents=True, exist_ok=True)
    part, checking = Path(f"{target}.part"), f"Checking {target.name}"
    lock = FileLock(target.with_name(f".{target.name}.lock"), thread_local=False)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=TICK_SECONDS)
        except Timeout:
            yield Tick()
    try:
        if target.exists() and sha256 and (yield from file_sha256(target, checking)) == sha256:
            return target
        yield from _fetch_with_retries(url, part, task, headers, verified=sha256 is not None)
        if sha256 and (yield from file_sha256(part, checking)) != sha256:
            part.unlink()
            raise LskError(f"The download of {target.name} does not match its checksum.", "Try again.")
        return part.replace(target)
    finally:
        if target.exists():
            Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


def _fetch_with_retries(
    url: str, part: Path, task: str, headers: Mapping[str, str], verified: bool
) -> Job[None]:
    """Fill a partial file. Its ETag is kept beside it, so that halves of two versions are never joined."""
    import httpx2

    # Argos's download host refuses some libraries' default agents. The hub's headers spell the name so too.
    headers = {**headers, "Accept-Encoding": "identity", "user-agent": f"lsk/{metadata.version('lsk-tui')}"}
    get = partial(httpx2.stream, "GET", url, follow_redirects=True, timeout=TIMEOUT_SECONDS)
    etag_file = Path(f"{part}.etag")
    for attempt in range(1, ATTEMPTS + 1):
        etag = etag_file.read_text() if etag_file.exists() else ""
        start = part.stat().st_size if part.exists() and (verified or etag) else 0
        rest = {"Range": f"bytes={start}-"} | ({} if verified else {"If-Range": etag})
        try:
            with get(headers=headers | rest if start else headers) as reply:
                if reply.status_code != httpx2.codes.RANGE_NOT_SATISFIABLE:
                    etag_file.write_text(reply.raise_for_status().headers.get("ETag", ""))
                    continued = reply.status_code == httpx2.codes.PARTIAL_CONTENT
                    yield from _save(reply, part, start if continued else 0, task)
                elif reply.headers.get("Content-Range") != f"bytes */{start}":  # it is not whole already
                    part.unlink(missing_ok=True)
                    continue
            return etag_file.unlink(missing_ok=True)
        except httpx2.HTTPStatusError as error:
            raise LskError(f"{url} answered {reply.status_code} {reply.reason_phrase}.") from error
        except (httpx2.RequestError, httpx2.InvalidURL) as error:
            if attempt == ATTEMPTS:
                remedy = "Run the same command again to continue it."
                raise LskError(f"Cannot download {url}: {error}.", remedy) from error
    raise LskError(f"{url} would not send the file.", "Try again later.")


def _save(response: "httpx2.Response", part: Path, start: int, task: str) -> Job[None]:
    length = int(response.headers.get("Content-Length", 0))
    require_space({part.parent: length}, "Free some space, or set LSK_MODELS to another disk.")
    total = start + length if length else None
    yield Progress(task, start, total, "bytes")
    with part.open("ab" if start else "wb") as file:
        reported = start
        for block in response.iter_bytes():
            file.write(block)
            if file.tell() - reported >= PROGRESS_BYTES:
                reported = file.tell()
                yield Progress(task, reported, total, "bytes")
        yield Progress(task, file.tell(), file.tell(), "bytes")


def fetch(settings: Settings, repo: str, filename: str, folder: Path, **where: str) -> Job[Path]:
    """Download a repository's file to `folder/filename`. `where` may give a `repo_type` and a `revision`."""
    target = folder / filename
    if not target.resolve().is_relative_to(folder.resolve()):
        raise LskError(f"The file name {filename} leads outside {folder}.")
    with _request(settings, repo, filename):
        from huggingface_hub import get_hf_file_metadata, hf_hub_url
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        url = hf_hub_url(repo, filename, **where)
        etag = get_hf_file_metadata(url, timeout=60).etag or ""
    # The ETag of a large file is its SHA-256. Small files have a Git hash, and are checked by length.
    sha256 = etag if re.fullmatch("[0-9a-f]{64}", etag) else None
    task = f"Downloading {repo.rpartition('/')[2]}/{filename}"
    return (yield from download(url, target, task=task, sha256=sha256, headers=build_hf_headers()))


def list_files(settings: Settings, repo: str) -> list[str]:
    with _request(settings, repo, "its files"):
        from huggingface_hub import list_repo_files

        return list_repo_files(repo)


@contextmanager
def _request(settings: Settings, repo: str, wanted: str) -> Iterator[None]:
    """Refuse when offline, and turn the library's errors into ones that say what to do."""
    settings.require_online(f"Fetching {repo}", AIR_GAP_REMEDY)
    import httpx2
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError as error:
        raise LskError(
            f"{repo} is gated.",
            f"Accept its licence at https://huggingface.co/{repo}, then run `hf auth login` or set HF_TOKEN.",
        ) from error
    except errors.HfHubHTTPError as error:
        raise LskError(
            f"The hub would not serve {wanted} from {repo} (HTTP {error.response.status_code}).",
            "Check the name; a private repository needs `hf auth login` or HF_TOKEN.",
        ) from error
    except errors.HFValidationError as error:
        raise LskError(f"{repo} is not the name of a hub repository.", "Write it as OWNER/NAME.") from error
    except (httpx2.TransportError, errors.OfflineModeIsEnabled) as error:
        raise LskError(f"Cannot reach the hub for {repo}: {error}.", AIR_GAP_REMEDY) from error
