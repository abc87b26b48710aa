"""Prompts: a template's text, the messages made from it, and finding the equation in a reply."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from mwpbaselines.settings.llm import LlmSettings
from mwpbench import MwpbenchError, Pinned, Prediction, Question, WorkedExample, read_text, to_infix

Messages: TypeAlias = list[dict[str, str]]

_TEMPLATES = Path(__file__).with_name("templates")
_LONGEST_TEMPLATE = 2**20  # bytes
_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
_LABEL = re.compile(r"(?i)(?:equation|expression|算式)\W{0,3}[:：]")
_OPERATION = re.compile(r"[\d)%]\s*[-+*/×÷^]")
_MARKUP = [
    (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))"),
    (r"\\times|\\cdot|(?<=[\d)]) ?[xX] ?(?=[\d(])", "*"),
    (r"\\div", "/"),
    (r"(?<=[\d)]) ?\*\* ?(?=[\d(])", "^"),
    (r"\\boxed|\\left|\\right|\\[()\[\]]|[{}$`]|```\w*|\*\*", ""),
]


def pin_prompt(settings: Mapping[str, Any], language: str) -> Pinned:
    """Read the template that `method.prompt` names. The run's settings and record get its text."""
    name = LlmSettings.of(settings).prompt
    built_in = {path.name.split(".")[0]: path for path in _TEMPLATES.glob(f"*.{language}.txt")}
    path = built_in.get(name, Path(name).expanduser())
    if not path.is_file():
        known = ", ".join(sorted(built_in))
        raise MwpbenchError(f"method.prompt: '{name}' is no file, nor one of {known}")
    text = read_text(path, limit=_LONGEST_TEMPLATE).strip()
    if "{question}" not in Template.of(text).request:
        raise MwpbenchError(f"{path}: a prompt needs {{question}}, where the problem goes")
    if re.search(r"\{(answer|equation)\}", Template.of(text).request):
        raise MwpbenchError(f"{path}: {{answer}} and {{equation}} belong below a line of ---")
    title = name if name in built_in else path.name
    return Pinned(value=text, title=title, identity=text)


@dataclass(frozen=True)
class Template:
    """What the model is asked, and what it is shown as its reply to a shot."""

    request: str
    reply: str

    @classmethod
    def of(cls, text: str) -> "Template":
        request, *reply = re.split(r"(?m)^---[ \t]*$(?![\s\S]*\{question\})", text, maxsplit=1)
        return cls(request.strip(), reply[0].strip() if reply else "{answer}")

    @property
    def asks_for_equation(self) -> bool:
        return "{equation}" in self.reply and "{answer}" not in self.reply

    def shots(self, examples: Sequence[WorkedExample], count: int, seed: int) -> Messages:
        """Write `count` examples, chosen by the seed, as earlier turns. More include fewer."""
        usable = [e for e in examples if e.answer is not None]
        if "{equation}" in self.reply:
            usable = [e for e in usable if _is_sound(e)]
        if len(usable) < count:
            raise MwpbenchError(
                f"method.shots={count}, but only {len(usable)} training problems suit this prompt"
            )
        usable.sort(key=lambda e: hashlib.sha256(f"{seed} {e.question.id}".encode()).digest())
        messages = []
        for example in usable[:count]:
            equation = example.equation and to_infix(example.equation, example.question.numbers)
            reply = self.reply.replace("{answer}", f"{example.answer:.10g}")
            reply = reply.replace("{equation}", equation or "")
            messages += [self.ask(example.question), {"role": "assistant", "content": reply}]
        return messages

    def ask(self, question: Question) -> dict[str, str]:
        # Chinese datasets come with spaces between their words.
        text = re.sub(r"(?<=[\u3000-\uffef]) | (?=[\u3000-\uffef])", "", question.text)
        options = (f"\n({chr(ord('A') + at)}) {o}" for at, o in enumerate(question.options))
        content = self.request.replace("{question}", text + "".join(options))
        return {"role": "user", "content": content}

    def prediction(self, reply: str) -> Prediction:
        """Hand a reply to the harness's judge, which reads or computes its value."""
        equation = equation_in(reply) if self.asks_for_equation else None
        return Prediction(answer=reply, expression=equation)


def equation_in(reply: str) -> str:
    """Find the arithmetic that a reply ends on: after its last label, or on its last such line."""
    text = _THINKING.sub("", reply)
    text = re.split(r"\n\W*(?:Question|Q|问题)[:：]", text)[0]  # a run-on into a new problem
    for pattern, plain in _MARKUP:
        text = re.sub(pattern, plain, text)
    *before, labelled = _LABEL.split(text)
    lines = [line for line in labelled.splitlines() if re.search(r"\d", line)]
    line = next(iter(lines if before else filter(_OPERATION.search, reversed(lines))), "")
    sides = [side.strip(" .。") for side in re.split("[=＝:：]", line) if re.search(r"\d", side)]
    return next(filter(_OPERATION.search, sides), sides[-1] if sides else "")


def _is_sound(example: WorkedExample) -> bool:
    """Whether an example has an equation that gives its answer."""
    value = example.equation.evaluate(example.question.numbers) if example.equation else None
    if value is None or example.answer is None:
        return False
    return abs(value - example.answer) < 1e-4 + example.rounding
