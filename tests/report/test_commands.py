"""Printed commands can be pasted into cmd and into PowerShell."""

from types import SimpleNamespace

import pytest
from shell_words import WINDOWS_WORDS

from pytest_pdfcmp._report import commands


@pytest.mark.parametrize(("word", "quoted"), WINDOWS_WORDS.items())
def test_a_word_is_quoted_for_both_of_windows_shells(monkeypatch, word, quoted):
    monkeypatch.setattr(commands, "os", SimpleNamespace(name="nt"))
    assert commands.command("pytest", word) == f"pytest {quoted}"
