"""LaTeX as MathML Core, the part of MathML that Chromium draws."""

import re
import unicodedata
from contextlib import suppress
from xml.etree.ElementTree import Element, fromstring, tostring

from latex2mathml.converter import convert

_THIN_SPACE = "0.167em"
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}", "|", "‖", "⟩")
_UNSPACED = ("/", "|", "‖", "∇", "∂")  # ordinary symbols in TeX, but operators in MathML


def mathml(latex: str, display: str = "inline") -> str:
    """A formula as a ``<math>`` element, ``"inline"`` or as a ``"block"``.

    Examples
    --------
    >>> "<mi>𝐱</mi>" in mathml(r"\\mathbf x")
    True
    """
    formula = fromstring(convert(latex, xmlns="", display=display))
    for element in list(formula.iter()):
        # MathML Core has no styles of letter but "normal". Unicode has an alphabet for each.
        if (variant := element.get("mathvariant", "normal")) != "normal" and element.text:
            element.text = "".join(_styled(letter, variant) for letter in element.text)
            del element.attrib["mathvariant"]
        elif element.tag == "mo" and element.text in _UNSPACED:
            element.attrib |= {"lspace": "0", "rspace": "0"}
        elif element.tag == "mrow":
            _space_like_tex(element)
    formula.set("alttext", latex)
    return tostring(formula, encoding="unicode")


def _styled(letter: str, variant: str) -> str:
    """The letter in a mathematical alphabet, such as "bold" or "script", if that has it."""
    name = re.sub(r"(LATIN|GREEK|LETTER) ", "", unicodedata.name(letter, ""))
    style = re.sub(r"(bold|sans-serif)-", r"\1 ", variant).upper()
    for prefix in ("MATHEMATICAL ", ""):  # a few, such as ℒ and ℝ, have older names
        with suppress(KeyError):
            return unicodedata.lookup(f"{prefix}{style} {name}")
    return letter


def _space_like_tex(row: Element) -> None:
    """Part names such as "log" from their neighbours, and join a sign to its number."""
    parts = list(row)
    for index in reversed(range(1, len(parts))):
        left, right = parts[index - 1], parts[index]
        follows_value = left.tag != "mo" or left.text in _CLOSING
        if right.text == "−" and not follows_value:
            right.set("form", "prefix")
        before = _is_function(right) and follows_value
        after = _is_function(left) and not "".join(right.itertext()).startswith(_OPENING)
        if before or after:
            row.insert(index, Element("mspace", width=_THIN_SPACE))


def _is_function(element: Element) -> bool:
    if element.tag in ("msub", "msup"):
        return _is_function(element[0])
    return element.tag == "mi" and len(element.text or "") > 1
