"""Arguments and options that several commands share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from lsk_tui.workflows.workspace import Workspace

Db = Annotated[Path | None, Option("--db", help="The store. Default: LSK_DB, or ./lsk.db.")]
Dataset = Annotated[str, Argument(metavar="DATASET", help="A name given to `lsk import`.")]
Model = Annotated[
    str | None,
    Option(
        "--model",
        "-m",
        help="A catalogue name, a GGUF path, OWNER/REPO/FILE.gguf on the hub, or imported answers' label.",
    ),
]
Run = Annotated[int | None, Option("--run", help="Read this run instead of the model's main one.")]
Languages = Annotated[
    str | None,
    Option(
        "--languages",
        "-l",
        help="Such as en,de, or all; local is that of a question's place. Default: the paper's 16.",
    ),
]
Limit = Annotated[
    int | None,
    Option("--limit", "-n", min=1, help="Take a seeded sample; a larger one extends a smaller one."),
]
Format = Annotated[str | None, "jsonl, csv or parquet. Default: by the file's name, or jsonl."]
Target = Annotated[Path | None, Option("--output", "-o", help="Default: stdout.")]
Encoding = Annotated[str | None, "For text that is not Unicode, such as cp1252."]
SkipBad = Annotated[bool, "Leave out bad rows instead of stopping."]
Yes = Annotated[bool, "Delete without asking."]
Json = Annotated[bool, Option("--json", help="Write JSON instead of text.")]
Clusters = Annotated[
    int | None, Option("--clusters", "-k", min=1, help="The number of k-means clusters. Default: 12.")
]
Clustering = Annotated[Literal["kmeans", "hdbscan"], Option(case_sensitive=False, help="How to cluster.")]
Embedder = Annotated[str | None, "A sentence-transformers model or folder. Default: the one in the settings."]
Translator = Annotated[
    str | None,
    Option(
        "--translator",
        "-t",
        help="argos, openai[:MODEL], local:MODEL or stored, with exceptions as in argos,th=openai. "
        "Default: the stored translations, or else Argos.",
    ),
]
Judge = Annotated[
    str | None,
    Option(
        metavar="MODEL[@URL]", help="A model that checks the meaning of translations and of short answers."
    ),
]
MaxTokens = Annotated[
    int | None,
    Option(min=1, help="A flat cap on each reply. Default: 512 for English, scaled by language."),
]
NoReasoning = Annotated[bool, "Ask for the answer alone."]
Thinking = Annotated[bool, "Reason in the model's own thinking block."]
Servers = Annotated[
    list[str] | None,
    Option("--server", metavar="URL", help="Use this OpenAI-compatible server; repeat for several."),
]


@dataclass(frozen=True)
class StoreOptions:
    db: Db = None

    def given(self) -> dict[str, object]:
        """The engine's options that were given, under their names in the settings."""
        return {}

    def workspace(self) -> "Workspace":
        """Open the workspace. It is imported only now, so that `--help` loads no database code."""
        from lsk_tui.workflows.workspace import Workspace

        return Workspace.open(self.db, **self.given())


@dataclass(frozen=True)
class EngineOptions(StoreOptions):
    """The options of every command that may load a model. They override `[engine]` in the settings."""

    gpu: Annotated[
        bool | None, Option("--gpu/--cpu", help="Insist on one. Default: a GPU if the build finds any.")
    ] = None
    gpus: Annotated[
        Literal["replicas", "split"] | None, "With several GPUs: a copy on each (default), or one across all."
    ] = None
    gpu_layers: Annotated[int | None, Option(min=0, help="Layers to offload. Default: all that fit.")] = None
    slots: Annotated[int | None, Option(min=1, max=256, help="Replies to generate at once.")] = None
    threads: Annotated[int | None, Option(min=1, help="CPU threads. Default: the usable cores.")] = None
    no_widen: Annotated[bool, "Never run on a BF16 copy of the model, even if it is faster."] = False

    def given(self) -> dict[str, object]:
        values = asdict(self)
        del values["db"]
        values["device"] = {True: "gpu", False: "cpu", None: None}[values.pop("gpu")]
        values["widen"] = False if values.pop("no_widen") else None
        return {name: value for name, value in values.items() if value is not None}


Ws = Annotated["Workspace", StoreOptions]
EngineWs = Annotated["Workspace", EngineOptions]
