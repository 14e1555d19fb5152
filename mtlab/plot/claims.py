"""The table of a figure's page: what the paper claims, and what this run measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

_HEADER = ("The paper claims", "We measure", "Agree?")


@dataclass(frozen=True)
class ClaimTable:
    """Rows of a claim, a measurement and a verdict. It shows as a table in a notebook."""

    rows: list[tuple[str, str, str]]

    def __repr__(self) -> str:
        return "\n".join(" | ".join(row) for row in [_HEADER, *self.rows])

    def _repr_html_(self) -> str:
        def line(tag: str, row: tuple[str, ...]) -> str:
            cells = (f'<{tag} style="text-align: left">{escape(text)}</{tag}>' for text in row)
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(line("td", row) for row in self.rows)
        return f"<table><thead>{line('th', _HEADER)}</thead><tbody>{body}</tbody></table>"


def claim_table(claims: Mapping[str, tuple[str, bool]]) -> ClaimTable:
    """Set claims beside their tests.

    Parameters
    ----------
    claims : dict
        Claims, and for each what was measured and whether that agrees. Empty without truth.

    Examples
    --------
    >>> claim_table({"It works": ("IoU 0.40", False)})
    The paper claims | We measure | Agree?
    It works | IoU 0.40 | no
    """
    rows = [(claim, text, "yes" if holds else "no") for claim, (text, holds) in claims.items()]
    return ClaimTable(rows or [("", "Nothing: this scene has no truth to test a claim on.", "")])
