"""The worker's runner, in the test's own process."""

from lsk_tui.events import Note
from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.llamacpp.placement import Placement
from lsk_tui.inference.llamacpp.process import Open, Place, Task
from lsk_tui.inference.llamacpp.runner import Runner
from lsk_tui.inference.requests import Completion
from lsk_tui.inference.templates import ChatTemplate

CPU = Placement((), 0, 8, 10**9, 1)


def run(path, requests, placement=CPU):
    llama.start()
    events = []
    runner = Runner(Open(path, 0), events.append)
    runner.place(Place(placement, 1024))
    template = ChatTemplate(runner.info.template, "", "", False)
    prompts = [
        template.render(request.messages, request.opener, thinking=request.thinking) for request in requests
    ]
    for request, prompt in zip(requests, prompts, strict=True):
        runner.add(Task(request, prompt))
    while runner.busy:
        runner.step()
    done = sorted((event for event in events if isinstance(event, Completion)), key=lambda it: it.id)
    return [prompt.text for prompt in prompts], done, [it.text for it in events if isinstance(it, Note)]
