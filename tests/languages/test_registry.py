import re
from pathlib import Path

import pytest

from lsk_tui.errors import LskError
from lsk_tui.languages import prompts, registry
from lsk_tui.languages.codes import PAPER_LANGUAGES, require_code
from lsk_tui.languages.parsing.answers import parse_answer
from lsk_tui.records import Wording
from lsk_tui.workflows.spec import languages_for
from lsk_tui.workflows.workspace import Workspace

GERMAN = (registry.DATA / "de.toml").read_text(encoding="utf-8")
SWEDISH = (
    GERMAN.replace('"German"', '"Swedish"').replace('"Deutsch"', '"Svenska"').replace('"lösung"', '"svar"')
)


def keep(name, text, encoding="utf-8"):
    Path("languages").mkdir(exist_ok=True)
    Path("languages", name).write_text(text, encoding=encoding)
    return Workspace.open()


def test_has_the_papers_languages_with_english_first():
    assert tuple(code for code in registry.codes() if code in PAPER_LANGUAGES) == PAPER_LANGUAGES
    assert len(PAPER_LANGUAGES) == 16
    assert [code for code in registry.codes() if registry.is_rtl(code)] == ["ar", "fa", "he"]


@pytest.mark.parametrize("code", registry.codes())
def test_our_files_pass_the_checks_of_a_users_and_leave_out_nothing(code):
    language = registry.parse((registry.DATA / f"{code}.toml").read_bytes(), code, code)
    assert language.instructions["closing"]
    assert set(language.listing) == {"choice", "question"}


def test_a_language_without_a_file_gets_english_instructions_that_name_it():
    assert (registry.name_of("ur"), registry.is_rtl("ur")) == ("Urdu", True)
    assert (registry.name_of("qqq"), registry.is_rtl("qqq")) == ("qqq", False)
    amharic = registry.get(require_code("Amharic"))
    for style in ("reasoning", "direct", "paper", "paper-direct"):
        for wording in (Wording("?"), Wording("?", ("a", "b"))):
            assert "in Amharic" in prompts.instruction(amharic, wording, style)
    assert not amharic.opener
    assert len(amharic.sample.encode()) > 1.5 * len(registry.get("en").sample)


def test_a_users_file_joins_all_but_not_the_default():
    assert parse_answer("Nå. Svar B", ["x", "y"], "sv") is None
    ws = keep("sv.toml", SWEDISH.replace("\n", "\r\n"), "utf-8-sig")
    assert languages_for(ws, None) == PAPER_LANGUAGES
    assert languages_for(ws, "Svenska,de") == ("sv", "de")
    assert "sv" in languages_for(ws, "all")
    assert parse_answer("Nå. Svar B", ["x", "y"], "sv") == "B"
    Workspace.open(Path("elsewhere/lsk.db"))
    assert "sv" not in registry.codes()


def test_a_users_file_replaces_ours_and_changes_the_prompt_version():
    before = prompts.version(["de"])
    keep("de.toml", GERMAN.replace("mit nur einer Antwort", "knapp"))
    assert "knapp" in registry.get("de").instructions["open-direct"]
    assert prompts.version(["de"]) != before


def test_closing_listing_and_grading_may_be_left_out():
    keep("sv.toml", re.sub(r"(?m)^closing.*\n|^\[(listing|grading)\]\n(.+\n)*", "", SWEDISH))
    swedish = registry.get("sv")
    asked = prompts.instruction(swedish, Wording("?", ("a", "b")), "reasoning", closing=True)
    assert asked == swedish.instructions["reasoning"]


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"cue = .*", "", "`cue` is missing"),
        (r"cue = .*", 'cue = ":"', "`cue` is empty"),
        (r"paper-direct =", "paper_direct =", "`instructions.paper-direct` is missing.*paper_direct` is not"),
        (r"rtl = .*", 'rtl = "no"', "`rtl` must be true or false"),
        (r"link = .*", 'link = "är"', "`words.link` must be a list"),
        (r"link = .*", 'link = ["*"]', "`words.link` must be a list"),
        (r"choice = .*", "choice = '(alla'", "`listing.choice` is not a regular expression"),
        (r"choice = .*", "choice = '(?i)alla'", "`listing.choice` is not a regular expression"),
        (r"choice = .*", "choice = 'alla|'", "matches every text"),
        (r"scripts = .*", 'scripts = ["Latn"]', "not 'Latn'"),
        (r"\[letters\]", '[letters]\n"Å" = "1"', "`letters.Å` must be a capital"),
        (r"name = .*", "name = Swedish", "line 1"),
    ],
)
def test_a_fault_in_a_users_file_is_named(pattern, replacement, message):
    keep("sv.toml", re.sub(f"(?m)^{pattern}", replacement, SWEDISH))
    with pytest.raises(LskError, match=rf"sv\.toml.*{message}"):
        registry.get("sv")


def test_a_file_must_be_named_by_its_code():
    with pytest.raises(LskError, match="not named after a language's code"):
        languages_for(keep("Swedish.toml", SWEDISH), "all")
