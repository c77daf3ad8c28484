"""What is said of a mask that lost its text."""

from pytest_pdfcmp._model.changes import Comparison, LostMask
from pytest_pdfcmp._model.escaping import listed, printable, shortened

# In characters. The change's own line has all of the text.
MAX_QUOTED = 60


def lost_mask_notes(comparison: Comparison) -> list[str]:
    return [f"{describe_loss(mask)}. {_advice(mask)}" for mask in comparison.lost_masks]


def varying_masks(comparison: Comparison) -> list[LostMask]:
    """Those that bar an approval, since it would store a value that the next run changes."""
    return [mask for mask in comparison.lost_masks if mask.is_varying]


def describe_loss(mask: LostMask) -> str:
    patterns = listed([f"'{pattern}'" for pattern in mask.patterns])
    text = f'"{shortened(mask.new, MAX_QUOTED)}"'
    if mask.matches_elsewhere:
        verb = "do" if mask.patterns[1:] else "does"
        return printable(
            f"ignore_text {patterns} {verb} not match {text}, which stands where masked text was"
        )
    verb = "match" if mask.patterns[1:] else "matches"
    outcome = f"{text} stands where masked text was" if mask.new else "the masked text is gone"
    return printable(f"ignore_text {patterns} {verb} nothing now, and {outcome}")


def _advice(mask: LostMask) -> str:
    if not mask.new:
        return "If the value is now written elsewhere, mask it there before approving."
    if not mask.is_varying:
        return "If that text varies, make a pattern match it before approving."
    return (
        "Approving would last only until that value changes."
        " Make the pattern match it, or drop the pattern if nothing varies any longer."
    )
