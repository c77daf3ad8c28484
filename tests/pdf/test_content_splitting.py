from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_pdfcmp._pdf.content_splitting import Run, split_content

PAGE = (
    b"q BT /F1 9 Tf 1 0 0 1 72 700 Tm (Total \\) BT) Tj ET Q 0 0 9 9 re f\n"
    b"BT /F2 9 Tf [<01> 5 (a)] TJ ET BT ET"
)


def test_runs_come_with_their_fonts_and_leave_the_rest():
    content = split_content(PAGE)
    assert content.runs == [
        Run(b"1 0 0 1 72 700 Tm (Total \\) BT) Tj ", "/F1", True),
        Run(b"[<01> 5 (a)] TJ ", "/F2", True),
    ]
    assert b"".join(content.skeleton) == b"q BT /F1 9 Tf ET Q 0 0 9 9 re f\nBT /F2 9 Tf ET BT ET"


@settings(max_examples=500)
@given(
    st.integers(0, len(PAGE)),
    st.integers(0, 6),
    st.sampled_from([b"", b"1", b" ", b"(", b")", b"\\", b"[", b"<", b"%", b" BT ", b"x", b" Q ", b" Tj "]),
)
def test_a_similar_page_never_changes_how_one_is_split(at, removed, added):
    mutated = PAGE[:at] + added + PAGE[at + removed :]
    for page, similar in ((mutated, PAGE), (PAGE, mutated)):
        alone, helped = split_content(page), split_content(page, split_content(similar))
        assert (alone and alone[:4]) == (helped and helped[:4])
