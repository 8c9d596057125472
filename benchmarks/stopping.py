"""What stopping at the answer line and at loops saves, on the same prompts as a run in several languages.

    python -m benchmarks.stopping

The other arm generates until the model ends its reply or uses up its budget, and reads no letters.
"""

import argparse
import time
from contextlib import closing
from dataclasses import replace

from lsk_tui.conditions import Conditions
from lsk_tui.datasets.demo import demo_questions
from lsk_tui.events import finish
from lsk_tui.inference.prompting import prompter
from lsk_tui.inference.requests import Completion
from lsk_tui.languages.codes import parse_list
from lsk_tui.records import Wording
from lsk_tui.workflows.engines import open_engine
from lsk_tui.workflows.workspace import Workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="smollm2-135m")
    parser.add_argument("--questions", type=int, default=16)
    parser.add_argument("--languages", default="en,de,es,fr")
    args = parser.parse_args()
    codes, every = parse_list(args.languages), demo_questions()
    cells = [
        (code, question.translations.get(code) or Wording(question.question, question.choices))
        for question in every[:: len(every) // args.questions][: args.questions]
        for code in codes
    ]
    with Workspace.open() as ws, closing(finish(open_engine(ws, args.model))) as engine:
        asker = finish(prompter(engine, codes, Conditions()))
        early = [asker.request(number, *cell) for number, cell in enumerate(cells)]
        arms = {
            "stopping early": early,
            "to the end": [replace(it, readout=None, stop_loops=False) for it in early],
        }
        spent = []
        for name, requests in arms.items():
            started = time.perf_counter()
            tokens = sum(event.tokens for event in engine.generate(requests) if isinstance(event, Completion))
            spent.append((tokens, time.perf_counter() - started))
            print(f"{name}: {len(requests)} answers, {tokens:,} tokens, {spent[-1][1]:.0f} s", flush=True)
    (tokens, seconds), (all_tokens, all_seconds) = spent
    print(
        f"saved: {1 - tokens / all_tokens:.0%} of the tokens and {1 - seconds / all_seconds:.0%} of the time"
    )


if __name__ == "__main__":
    main()
