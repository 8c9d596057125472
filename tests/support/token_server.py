"""Loopback stand-ins for vLLM and SGLang, written from their sources, that run a real GGUF.

Each follows its original's paths, field names and order of results: vLLM 0.32's completions and tokenize
protocols, and SGLang 1.0's `http_server.py`, `serving_tokenize.py` and `tokenizer_manager.py`.
"""

import codecs
import json
import threading
from contextlib import contextmanager
from datetime import date
from http.server import ThreadingHTTPServer

import jinja2
import numpy as np
from scipy.special import log_softmax

from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.llamacpp.placement import Placement
from lsk_tui.inference.scoring import common_length
from tests.support.chat_server import Handler, Raw, error

CONTEXT = 1024


class Weights:
    """A model that reads one sequence at a time."""

    def __init__(self, path):
        llama.start()
        self.model = llama.Model(path, Placement((), 0, 1, 0, 1))
        self._context = llama.Context(self.model, CONTEXT, 1, 1)
        self._read, self._lock = [], threading.Lock()

    def after(self, tokens):
        """The log-probability of every token after these."""
        with self._lock:
            kept = self._context.rewind(0, common_length(self._read, tokens[:-1]))
            self._read = list(tokens)
            entries = [(0, at, tokens[at], at == len(tokens) - 1) for at in range(kept, len(tokens))]
            return log_softmax(self._context.decode(entries)[0].astype(float))

    def write(self, tokens, most, least, bias, stops):
        """The text, the log-probabilities and the reason to stop, after each token."""
        tokens, text, logprobs = list(tokens), "", []
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        for count in range(1, most + 1):
            row = self.after(tokens)
            biased = row.copy()
            biased[[int(token) for token in bias or {}]] -= 100
            biased[[self.model.eos] * (count <= least)] = -np.inf
            tokens.append(token := int(biased.argmax()))
            logprobs.append(row[token])
            text += decoder.decode(self.model.piece(token))
            stopped = self.model.ends_reply(token) or any(stop in text for stop in stops)
            yield text, list(logprobs), "stop" if stopped else "length" if count == most else None
            if stopped:
                return


class TokenHandler(Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, body))
        own = {"vllm": {"/v1/completions": self._complete}, "sglang": {"/generate": self._generate}}
        paths = own[self.server.kind] | {"/tokenize": self._tokenize, "/detokenize": self._detokenize}
        if failure := self.server.always(self.path, body) or (
            self.path not in paths and error(404, "Not found")
        ):
            self._send(failure)
        elif body.get("stream"):
            self._send(Raw(200, "".join(f"data: {json.dumps(it)}\n\n" for it in paths[self.path](body))))
        else:
            self._send(Raw(200, json.dumps(next(paths[self.path](body)))))

    def _tokenize(self, body):
        model, text = self.server.weights.model, body.get("prompt")
        if text is None:
            source = self.server.template or model.metadata("tokenizer.chat_template")
            text = jinja2.Template(source, trim_blocks=True, lstrip_blocks=True).render(
                messages=body["messages"],
                add_generation_prompt=body["add_generation_prompt"],
                strftime_now=date.today().strftime,
                **body["chat_template_kwargs"],
            )
        yield {"tokens": model.tokenize(text)}

    def _detokenize(self, body):
        keeps = self.server.kind == "vllm" or not body.get("skip_special_tokens", True)
        text = b"".join(self.server.weights.model.piece(it, special=keeps) for it in body["tokens"]).decode()
        yield {"prompt" if self.server.kind == "vllm" else "text": text}

    def _along(self, tokens, start):
        return [self.server.weights.after(tokens[:at])[tokens[at]] for at in range(start, len(tokens))]

    def _complete(self, body):
        weights, tokens, sent = self.server.weights, body["prompt"], ""
        if "prompt_logprobs" in body:
            found = [
                {str(it): {"logprob": chance}}
                for it, chance in zip(tokens[1:], self._along(tokens, 1), strict=True)
            ]
            yield {"choices": [{"prompt_logprobs": [None, *found]}]}
        elif "logprob_token_ids" in body:
            row = weights.after(tokens)
            top = {f"token_id:{it}": row[it] for it in body["logprob_token_ids"]}
            yield {"choices": [{"logprobs": {"top_logprobs": [top]}}]}
        limits = body["max_tokens"], body.get("min_tokens", 0), body.get("logit_bias"), body.get("stop", [])
        counted = 0
        for text, logprobs, reason in weights.write(tokens, *limits):
            if reason or len(logprobs) == 1 or len(logprobs) - counted >= body["stream_interval"]:
                scored = {"token_logprobs": logprobs[counted:]} if body["logprobs"] == 0 else None
                choice = {"text": text[len(sent) :], "finish_reason": reason, "logprobs": scored}
                sent, counted = text, len(logprobs)
                yield {"choices": [choice], "usage": {"completion_tokens": counted}}

    def _generate(self, body):
        weights, tokens, asked = self.server.weights, body["input_ids"], body["sampling_params"]
        if (start := body.get("logprob_start_len")) is not None:
            chances = [None, *self._along(tokens, start + 1)]
            found = [[*pair, None] for pair in zip(chances, tokens[start:], strict=True)]
            yield {"meta_info": {"input_token_logprobs": found}}
        elif wanted := body.get("token_ids_logprob"):
            row = weights.after(tokens)
            yield {"meta_info": {"output_token_ids_logprobs": [[[row[it], it, None] for it in wanted]]}}
        limits = asked["max_new_tokens"], asked["min_new_tokens"], asked["logit_bias"], asked["stop"]
        for text, logprobs, reason in weights.write(tokens, *limits):
            meta = {"finish_reason": reason and {"type": reason}, "completion_tokens": len(logprobs)}
            if body["return_logprob"]:
                meta["output_token_logprobs"] = [[chance, 0, None] for chance in logprobs]
            yield {"text": text, "meta_info": meta}


@contextmanager
def serve(kind, path):
    """`calls` holds each path and body that was posted. `always(path, body)` may give a failure instead."""
    with ThreadingHTTPServer(("127.0.0.1", 0), TokenHandler, bind_and_activate=False) as server:
        server.request_queue_size = 1024
        server.server_bind()
        server.server_activate()
        server.url, server.kind, server.weights = f"127.0.0.1:{server.server_port}", kind, Weights(path)
        server.calls, server.always, server.template = [], lambda path, body: None, None
        server.pages = {"/v1/models": {"data": [{"id": "big", "owned_by": kind, "max_model_len": CONTEXT}]}}
        if kind == "sglang":
            server.pages["/model_info"] = {"model_path": "org/big", "weight_version": "default"}
            server.pages["/server_info"] = {
                "max_running_requests": None,
                "incremental_streaming_output": False,
            }
            server.pages["/api/tags"] = {"models": [{"name": "big", "digest": "sha256:sglang" + "0" * 58}]}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
