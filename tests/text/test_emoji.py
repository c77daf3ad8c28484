"""An emoji that is made of several characters is shown whole."""

import pytest
from documents import drawn, rewritten, together, writing
from helpers import message

FAMILIES = ("👨\u200d👩\u200d👧", "👨\u200d👩\u200d👦")


def test_a_joined_emoji_in_the_text_stays_whole():
    def page(emoji):
        def map_to_emoji(pdf):
            entry = f"1 beginbfchar <23> <{emoji.encode('utf-16-be').hex()}> endbfchar"
            cmap = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange {entry} endcmap"
            pdf.pages[0].Resources.Font.F1.ToUnicode = pdf.make_stream(cmap.encode())

        return rewritten(drawn(writing("Our family # says hello")), map_to_emoji)

    assert "[-{}-]{{+{}+}}".format(*FAMILIES) in message(*map(page, FAMILIES))


@pytest.mark.parametrize("emojis", [FAMILIES, ("👍🏻", "👍🏿"), ("🇩🇪", "🇩🇰")])
def test_the_diff_of_a_long_value_does_not_cut_an_emoji(emojis):
    def noted(emoji):
        return drawn(
            together(writing("Note"), lambda c: c.textAnnotation(f"To\n{emoji}", Rect=(9, 9, 40, 40)))
        )

    assert "[-{}-]{{+{}+}}".format(*emojis) in message(*map(noted, emojis))
