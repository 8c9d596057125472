"""Real Argos packages that translate word by word, built from hand-set CTranslate2 weights.

The decoder's step N attends to source position N and writes that word's entry in `WORDS`. Any other word is
copied, through `replace_unknowns`. "What is the capital of France?" gives "Was ist die Hauptstadt von
Frankreich?". Faults on purpose: "sofa" and "couch" both give "Sofa", "echo" comes back three times, and
"dozen" gives "13".
"""

import hashlib
import io
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from filelock import FileLock

from tests.support.assets import CACHE

LANGUAGES = ("en", "de", "fr")
WORDS = """
what was quoi; which welche quelle; who wer qui; where wo où; when wann quand; why warum pourquoi
how wie comment; is ist est; are sind sont; the die la; of von de; and und et; or oder ou; a eine une
to zu à; for für pour; with mit avec; from aus depuis; that dass que; this dies ceci; these diese ces
it es il; not nicht pas; does tut fait; do tun font; did tat faisait; has hat possède; have haben ont
they sie ils; you du tu; be sein être; by durch par; on auf sur; at bei chez; many viele combien
most meiste plus; people Leute gens; country Land pays; city Stadt ville; capital Hauptstadt capitale
language Sprache langue; official amtliche officielle; currency Währung monnaie; used benutzt utilisée
day Tag jour; days Tage jours; weekend Wochenende week-end; week Woche semaine; food Essen nourriture
popular beliebte populaire; common übliche courante; colour Farbe couleur; sky Himmel ciel; grass Gras herbe
question Frage demande; answer Antwort réponse; number Zahl nombre; because weil car; right richtig juste
wrong falsch faux; yes ja oui; no nein non; red rot rouge; green grün vert; blue blau bleu; yellow gelb jaune
black schwarz noir; white weiß blanc; one eins un; two zwei deux; three drei trois; four vier quatre
dog Hund chien; cat Katze chat; bread Brot pain; rice Reis riz; water Wasser eau; tea Tee thé; milk Milch lait
apple Apfel pomme; France Frankreich France; Germany Deutschland Allemagne; Spain Spanien Espagne
sofa Sofa canapé; couch Sofa canapé; echo Echo▁Echo▁Echo écho▁écho▁écho; dozen 13 13
"""
SPECIAL = ["<unk>", "<s>", "</s>"]
WIDTH, POSITIONS = 96, 520


def package(source="en", target="de"):
    """The `.argosmodel` between English and German or French, in either direction."""
    recipe = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]
    archive = CACHE / "argos" / recipe / f"translate-{source}_{target}-1_0.argosmodel"
    archive.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(archive.parent / "lock"):
        if not archive.exists():
            with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
                _build(Path(scratch) / archive.stem, source, target)
                Path(shutil.make_archive(f"{scratch}/built", "zip", scratch, archive.stem)).rename(archive)
    return archive


def install(settings, source="en", target="de"):
    from lsk_tui.assets import argos
    from lsk_tui.events import finish

    return finish(argos.pull(settings, package(source, target)))


def _dictionary(source, target):
    entries = [entry.split() for entry in WORDS.strip().replace("\n", ";").split(";")]
    pairs = [(entry[LANGUAGES.index(source)], entry[LANGUAGES.index(target)]) for entry in entries]
    pairs += [(word[0].upper() + word[1:], other[0].upper() + other[1:]) for word, other in pairs]
    return {
        f"▁{word}{mark}": f"▁{other}{mark}"
        for word, other in reversed(pairs)
        for mark in ("", ".", ",", "?")
        if word.isalpha()
    }


def _build(folder, source, target):
    import sentencepiece

    (folder / "model").mkdir(parents=True)
    dictionary = _dictionary(source, target)
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(word[1:] for word in dictionary),
        model_writer=pieces,
        model_type="word",
        vocab_size=len(dictionary) + len(SPECIAL),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    (folder / "sentencepiece.model").write_bytes(pieces.getvalue())
    _save_model(folder / "model", [*SPECIAL, *dictionary], [*SPECIAL, *dictionary.values()])
    metadata = {"package_version": "1.0", "argos_version": "1.9.0", "from_code": source, "to_code": target}
    (folder / "metadata.json").write_text(json.dumps(metadata))


def _save_model(folder, source_words, target_words):
    """Half of each vector says which word it is, and half where it stands. Entry N maps to entry N."""
    from ctranslate2.specs import TransformerSpec

    random = np.random.default_rng(0)

    def codes(count):
        return random.permuted(np.tile(np.float32([1, -1]), (count, WIDTH // 2)), axis=1)

    def zeros(*shape):
        return np.zeros(shape, np.float32)

    size = 2 * WIDTH
    words = np.hstack([codes(len(source_words)), zeros(len(source_words), WIDTH)])
    places = np.hstack([zeros(POSITIONS, WIDTH), codes(POSITIONS)])
    which, where = (np.diag(np.repeat(np.float32(halves), WIDTH)) for halves in ([1, 0], [0, 1]))
    spec = TransformerSpec.from_config(1, 1)
    encoder, decoder = spec.encoder, spec.decoder
    for stack in (encoder, decoder):
        layer = stack.layer[0]
        stack.scale_embeddings = False
        stack.position_encodings.encodings = places
        layer.self_attention.linear[0].weight = zeros(3 * size, size)
        layer.self_attention.linear[1].weight = zeros(size, size)
        layer.ffn.linear_0.weight, layer.ffn.linear_1.weight = zeros(8, size), zeros(size, 8)
    attention = decoder.layer[0].attention
    blocks = [part for stack in (encoder, decoder) for part in (stack, stack.layer[0].self_attention)]
    for block in (*blocks, encoder.layer[0].ffn, decoder.layer[0].ffn, attention):
        block.layer_norm.gamma, block.layer_norm.beta = zeros(size) + 1, zeros(size)
    encoder.embeddings[0].weight = words
    decoder.embeddings.weight = zeros(len(target_words), size)
    attention.linear[0].weight = 4 * where
    attention.linear[1].weight = np.vstack([where, which])
    attention.linear[2].weight = which
    decoder.projection.weight = words.copy()
    spec.config.add_source_eos = True
    spec.register_source_vocabulary(source_words)
    spec.register_target_vocabulary(target_words)
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
