"""A loopback chat server with a toy model, and faults that a test decides."""

import json
import math
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COUNTING = {"1, 2, 3, 4, 5, 6": ", 7,", "one two three four five six": " seven eight"}


@dataclass
class Raw:
    """A response, byte for byte."""

    status: int
    text: str
    headers: dict = field(default_factory=dict)


def error(status, message, **headers):
    return Raw(status, json.dumps({"error": {"message": message}}), headers)


def streamed(*pieces, finish="stop", top=None, prompt_tokens=20, model="big"):
    """A piece is text, or a whole delta."""
    choices = [{"delta": {"content": it} if isinstance(it, str) else it} for it in pieces]
    if top:
        chances = [{"token": token, "logprob": math.log(chance)} for token, chance in top.items()]
        choices[0]["logprobs"] = {"content": [{"top_logprobs": chances}]}
    choices += [{"delta": {}, "finish_reason": finish}] if finish else []
    usage = {"completion_tokens": len(pieces), "prompt_tokens": prompt_tokens}
    chunks = [*({"model": model, "choices": [it]} for it in choices), {"choices": [], "usage": usage}]
    return Raw(200, "".join(f"data: {json.dumps(it, ensure_ascii=False)}\n\n" for it in chunks))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        found = self.server.pages.get(self.path)
        self._send(found if isinstance(found, Raw) else Raw(200 if found else 404, json.dumps(found)))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        if "chat" not in self.path:
            self._send(error(404, "Not found"))
            return
        server.headers.append({name.lower(): value for name, value in self.headers.items()})
        is_question = "?" in body["messages"][0]["content"] and "\n" in body["messages"][0]["content"]
        if is_question:
            server.asked.append(body)
        reply = server.always(body)
        if not reply and is_question:
            reply = server.script.pop(0) if server.script else server.reply(body)
        self._send(reply or self._usual(body))

    def _usual(self, body):
        last, server = body["messages"][-1], self.server
        size = 20 + sum(len(it["content"].encode()) for it in body["messages"])
        if last["role"] == "user" or not server.continues:
            return streamed("It is green.", "\nAnswer: B", prompt_tokens=size, top={"It": 0.6, "A": 0.4})
        start = last["content"]
        echo = start if server.continues == "with an echo" else ""
        if body.get("logprobs"):
            top = next(
                (top for end, top in server.chances.items() if start.endswith(end)), {".": 0.9, ",": 0.1}
            )
            return streamed(echo + next(iter(top)), finish="length", top=top, prompt_tokens=size)
        return streamed(
            echo, *([COUNTING[start]] if start in COUNTING else server.writes(start)), prompt_tokens=size
        )

    def _send(self, reply):
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(reply.text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serve():
    """A question gets the next of `script`, or else `reply(body)`. `always(body)` comes first, for any call.

    Where those give nothing the toy model answers B. If it `continues`, it `writes(start)`, and its next
    token has the `chances` of the start's ending. `asked` holds the calls that were about a question.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # the client may hang up
        server.url = f"127.0.0.1:{server.server_port}"
        server.pages = {"/v1/models": {"data": [{"id": "big:latest"}]}}
        server.script, server.asked, server.headers = [], [], []
        server.reply = server.always = lambda body: None
        server.continues, server.chances = False, {":": {" B": 0.7, " A": 0.2}}
        server.writes = lambda start: [" apples."]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
