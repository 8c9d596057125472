"""Calls into llama.cpp for direct answers, beside the fewest that their tokens allow. A count, not a timing.

    python -m benchmarks.calls [--model NAME] [--answers 1000]

The demo's questions are asked in four languages, by letter and by text, with a run's own prompts and slots.
"""

import argparse
import math
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from lsk_tui.assets import models
from lsk_tui.conditions import Conditions
from lsk_tui.datasets.demo import demo_questions
from lsk_tui.events import Event, finish
from lsk_tui.inference.layout import HIDDEN
from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.llamacpp.engine import LocalEngine
from lsk_tui.inference.llamacpp.messages import Open, Place, Task
from lsk_tui.inference.llamacpp.placement import plan, usable_memory
from lsk_tui.inference.llamacpp.runner import Runner
from lsk_tui.inference.prompting import prompter
from lsk_tui.inference.requests import Completion, Request
from lsk_tui.inference.templates import ChatTemplate
from lsk_tui.settings import EngineSettings, load_settings

LANGUAGES = ("en", "de", "es", "ja")


def count(path: Path, requests: Sequence[Request], settings: EngineSettings) -> str:
    events: list[Event] = []
    machine, runner = llama.start(), Runner(Open(path, path.stat().st_size), events.append)
    info = runner.info
    placement = plan(machine, info.footprint, settings, usable_memory())[0]
    runner.place(Place(placement, settings.context))
    template = ChatTemplate(info.template or "", info.bos, info.eos, info.adds_bos)
    for request in requests:
        runner.add(Task(request, template.render(request.messages, request.opener)))
    with patch.object(llama.Context, "decode", autospec=True, side_effect=llama.Context.decode) as decode:
        while runner.busy:
            runner.step()
    tokens = sum(len(call.args[1]) for call in decode.call_args_list)
    fewest = math.ceil(tokens / placement.batch)
    written = sum(event.tokens > 0 for event in events if isinstance(event, Completion))
    return (
        f"{decode.call_count} calls for {tokens:,} tokens, {decode.call_count / fewest:.2f}x the fewest "
        f"({fewest}); {written} answers were written out"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="granite-4.0-350m")
    parser.add_argument("--answers", type=int, default=1000)
    args = parser.parse_args()
    settings = load_settings()
    path = finish(models.obtain(settings, args.model)).path
    with closing(LocalEngine("", "")) as engine:
        finish(engine.start([path], settings.engine))
        asker = finish(prompter(engine, LANGUAGES, Conditions(reasoning=False)))
    for scoring, layout in (("letter", None), ("text", HIDDEN)):
        cells = (
            (code, it.translations.get(code, it.wording)) for it in demo_questions() for code in LANGUAGES
        )
        requests = [asker.request(n, *cell, layout) for n, cell in enumerate(islice(cells, args.answers))]
        print(f"by {scoring}: {count(path, requests, settings.engine)}", flush=True)


if __name__ == "__main__":
    main()
