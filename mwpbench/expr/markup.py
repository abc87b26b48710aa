"""Rewriting LaTeX and typographic notation as plain text, in which numbers can be found."""

import re

from mwpbench.expr.numerals import normalise

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_BRACED = r"\{((?:[^{}]|\{[^{}]{0,200}\}){0,200})\}"
_SYMBOLS = {"times": "×", "cdot": "×", "div": "÷", "approx": "≈", "pi": "π", "circ": "°"}
_SYMBOLS |= {"left": "", "right": "", "displaystyle": "", "quad": " ", "qquad": " "}

# After these, a dash with a space is a sign. Elsewhere it is a bullet, a pause or a subtraction.
_BEFORE_A_VALUE = (
    r"(?:\b(?:is|was|are|were|be|equals|bec[ao]mes?|has|had|g[eo]ts?|reache[sd]|about|of|by|to|at|with"
    r"|ist|beträgt|est|es|de)"
    r"|[=≈:：是为{(]|answer>|####)"
)

_FRACTION = r"\\[dt]?frac\s*(?:\{\s*([^{}]+?)\s*\}|([0-9]))\s*(?:\{\s*([^{}]+?)\s*\}|([0-9]))"
_POWER_OF_A_UNIT = (
    r"(?<=[a-zA-Z米])(?:\^[23]|[²³])|(?<=[0-9 ]m)[23]\b|(?<=[0-9 ][a-z]m)[23]\b|\^(?=°)"
)

# In order of application: the signs of which a match has one, a pattern, and its replacement.
# Looking for the signs first is many times as fast as searching for the pattern in vain.
_REWRITES = [
    (["<<"], r"<<[^<>\n]*>>", ""),  # GSM8K's calculator notes
    (["{,}", "\\"], r"(?<=[0-9])(?:\{,\}|,?\\[,!; ])(?=[0-9]{3})", ","),
    (["- "], r"^ *- (?=[0-9.,/ ]+$)", "-"),  # before anything but a lone number, it is a bullet
    (["\\"], r"\\([%$])", r"\1"),
    (["- "], rf"({_BEFORE_A_VALUE}[ *$]*)- (?=[$€£]?[0-9]|\\[dt]?frac)", r"\1-"),
    (["^", "**"], r"(?<=[0-9])(?: ?\^ ?| \*\* |\*\*)(?=[0-9])", "^"),
    (["\\", "~"], r"\\[,!;: ]|~(?<=\S~)", " "),
    (["\\"], r"\\[()\[\]]", ""),
    *[(["\\"], rf"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it)|mbox)\s*{_BRACED}", r"\1")] * 2,
    (["sqrt"], r"\\sqrt ?(?:\{([0-9.]+)\}|([0-9]))|\bsqrt\(([0-9.]+)\)", r"√\1\2\3"),
    *[(["^"], r"\^(?:\{([-0-9.°^]+)\}|\(([0-9]+\^[0-9^]+)\))", r"^\1\2")] * 3,  # a tower's levels
    (["frac"], _FRACTION, None),
    (["^", "²", "³", "m2", "m3"], _POWER_OF_A_UNIT, ""),
]
# Whatever is rewritten has one of these. Most texts have none, and are spared all the patterns.
_COULD_BE_MARKUP = re.compile(r"[\\^~{⁰¹²³⁴⁵⁶⁷⁸⁹⁻]|<<|- |\*\*|sqrt|m[23]")


def plain_notation(text: str) -> str:
    r"""Spell `\frac{3}{4}` as `(3/4)`, `2³` as `2^3`, and so on. Units lose their powers."""
    text = re.sub(r"\\([a-z]+)", lambda found: _SYMBOLS.get(found[1], found[0]), normalise(text))
    if not _COULD_BE_MARKUP.search(text):
        return text
    for signs, pattern, replacement in _REWRITES:
        if any(map(text.__contains__, signs)):
            text = re.sub(pattern, _fraction if replacement is None else replacement, text)
    return re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda found: f"^{found[0].translate(_SUPERSCRIPTS)}", text)


def _fraction(found: re.Match[str]) -> str:
    terms = (found[1] or found[2], found[3] or found[4])
    return "({}/{})".format(*(f"({t})" if re.search(r".[-+×*/]", t) else t for t in terms))
