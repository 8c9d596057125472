"""The GGUFs that we write, against transformers on their publishers' own files."""

import numpy as np
import pytest

from lsk_tui.assets import convert, models
from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.requests import Message
from lsk_tui.inference.templates import ChatTemplate
from tests.inference.in_process import CPU
from tests.support.assets import safetensors

QUESTION = "Die Hauptstadt von 日本 is Tokyo, since 1868. ¿Y la de España? 안녕"


@pytest.mark.parametrize("name", ["granite-4.0-350m", "smollm2-135m"])
def test_a_written_gguf_has_the_originals_prompt_tokens_and_probabilities(name, tmp_path):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = safetensors(name)
    convert.write_gguf(models.entries()[name].convert, folder, tmp_path / "model.gguf")
    llama.start()
    model = llama.Model(tmp_path / "model.gguf", CPU)
    template = ChatTemplate(model.metadata("tokenizer.chat_template"), "", "", False)
    text = template.render([Message("user", QUESTION)]).text
    tokens = model.tokenize(text)
    context = llama.Context(model, 256, 128, 1)
    ours = torch.tensor(context.decode([(0, at, token, True) for at, token in enumerate(tokens)]))
    context.close()
    model.close()
    (tmp_path / "model.gguf").unlink()

    tokenizer, messages = AutoTokenizer.from_pretrained(folder), [{"role": "user", "content": QUESTION}]
    assert text == tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    assert tokens == tokenizer.encode(text)
    with torch.no_grad():
        original = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        theirs = original(torch.tensor([tokens]), use_cache=False).logits[0]
    assert all(np.corrcoef(*rows)[0, 1] > 0.98 for rows in zip(ours.numpy(), theirs.numpy(), strict=True))
    # Correlation is blind to a wrong scale; the share of probability that moved is not.
    assert (ours.softmax(-1) - theirs.softmax(-1)).abs().sum(-1).mean() / 2 < 0.08
