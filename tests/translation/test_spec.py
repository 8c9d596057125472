import pytest

from lsk_tui.errors import LskError
from lsk_tui.translation.translator import TranslatorChoice, choice_for


def test_exceptions_by_language():
    spec = "OpenAI, Thai = openai:ft:gpt-4o:acme, bn=local:models/a=b.gguf, de=argos"
    assert [choice_for(spec, code) for code in ("fr", "th", "bn", "de")] == [
        TranslatorChoice("openai"),
        TranslatorChoice("openai", "ft:gpt-4o:acme"),
        TranslatorChoice("local", "models/a=b.gguf"),
        TranslatorChoice("argos"),
    ]
    assert choice_for("th=openai", "de") == TranslatorChoice("argos")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("deepl", "not a translator"),
        ("local", "not a translator"),
        ("argos,openai", "two"),
        ("qq=argos", "language"),
    ],
)
def test_a_bad_spec_is_named(spec, message):
    with pytest.raises(LskError, match=message):
        choice_for(spec, "de")
