"""Files from the Hugging Face hub.

huggingface_hub gives the address, the token and the checksum. The transfer is ours, because the
library throws a partial file away when its process ends.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lsk_tui.assets.files import download
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.settings import Settings

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # the library reads it once, on import

AIR_GAP_REMEDY = "Fetch it with `lsk pull` on a connected machine and carry it over with `lsk bundle`."


def fetch(
    settings: Settings,
    repo: str,
    filename: str,
    folder: Path,
    *,
    repo_type: str = "model",
    revision: str | None = None,
) -> Job[Path]:
    """Download one file of a repository to `folder/filename`: the newest, or that of a `revision`."""
    target = folder / filename
    if not target.resolve().is_relative_to(folder.resolve()):
        raise LskError(f"The file name {filename} leads outside {folder}.")
    with _request(settings, repo, filename):
        from huggingface_hub import get_hf_file_metadata, hf_hub_url
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        url = hf_hub_url(repo, filename, repo_type=repo_type, revision=revision)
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
