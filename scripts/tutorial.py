"""Runs the `$` lines of docs/tutorial.md in the current folder, and writes their output under them.

From an empty folder: `python CLONE/scripts/tutorial.py`. LSK_MODELS and an `lsk.toml` there apply.
"""

import os
import re
import subprocess
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "tutorial.md"


def rerun(block: re.Match[str]) -> str:
    lines = []
    for command in re.findall(r"^\$ (.+)", block[0], re.MULTILINE):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            env=os.environ | {"COLUMNS": "80"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        lines += [f"$ {command}", *map(str.rstrip, done.stdout.rstrip().splitlines())]
    return "\n".join(["```console", *lines, "```"])


if __name__ == "__main__":
    PAGE.write_text(re.sub(r"(?s)```console\n.*?```", rerun, PAGE.read_text("utf-8")), "utf-8")
