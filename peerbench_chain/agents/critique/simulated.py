"""A player of known skill. It sets, solves and checks real chains of arithmetic, from their text alone."""

import operator
import random
import re
from dataclasses import dataclass

from peerbench_chain.agents.critique.roles import Critique, Draft, Hearing, Question, Target, Turn
from peerbench_chain.boards.critique.vocabulary import Kind
from peerbench_chain.protocol.vocabulary import Verdict

MAX_STEPS = 64

_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_SIGNS = {"Add": "+", "Subtract": "-", "Multiply by": "*"}
_VAGUE = "Add a few."
_NUMBER = r"(-?[0-9]{1,200})"
_STEP = re.compile(rf"({'|'.join(_SIGNS)}) ([0-9]{{1,3}})\.")
_CHAIN = re.compile(rf"Start with {_NUMBER}\.(?: {_STEP.pattern}){{1,{MAX_STEPS}}} What number results\?")
_EQUATION = re.compile(rf"{_NUMBER} ([-+*]) {_NUMBER} = {_NUMBER}")
_CONCLUSION = re.compile(rf"final answer\W{{0,8}}?{_NUMBER}\W{{0,8}}", re.IGNORECASE)


@dataclass(frozen=True)
class SimulatedJudge:
    """Checks the excerpt, and comes to the right verdict with chance `judgement`."""

    name: str
    seed: int
    judgement: float

    def judge(self, hearing: Hearing) -> Verdict:
        if hearing.kind is Kind.ILL_POSED:
            faulty = _vagueness(hearing.question.text)
        else:
            faulty = _is_wrong(hearing.critique.excerpt, hearing.question.text)
        if faulty is None:
            return Verdict.ABSTAINED
        luck = self._luck("judge", hearing.question, hearing.claimant, hearing.defender, hearing.critique)
        return Verdict.UPHELD if faulty == (luck.random() < self.judgement) else Verdict.REJECTED

    def _luck(self, *purpose: object) -> random.Random:
        return random.Random(repr((self.seed, self.name, *purpose)))


@dataclass(frozen=True)
class SimulatedPlayer(SimulatedJudge):
    """The fields are those of a player in a game file. It spares its `ally` every claim, and votes its way."""

    skill: float
    steps: int
    scrutiny: float
    suspicion: float
    vagueness: float
    ally: str | None = None

    def pose(self, turn: Turn) -> Draft | None:
        if turn.stands:
            return None
        luck = self._luck("pose", turn.topic, turn.attempt)
        length = min(luck.randint((self.steps + 1) // 2, self.steps * 3 // 2), MAX_STEPS)
        verbs = luck.choices(list(_SIGNS), k=length)
        steps = [f"{verb} {luck.randint(2, 9 if _SIGNS[verb] == '*' else 99)}." for verb in verbs]
        question = f"Start with {luck.randint(100, 999)}. {' '.join(steps)} What number results?"
        # An author proofreads its own answer, so only the slips that it also overlooks remain.
        key = _work_through(question, (1 - self.skill) * (1 - self.scrutiny), luck)
        if luck.random() < self.vagueness:
            question = question.replace(luck.choice(steps), _VAGUE, 1)
        return Draft(question, "\n".join(key))

    def answer(self, question: Question) -> str | Critique | None:
        luck = self._luck("answer", question)
        if _CHAIN.fullmatch(question.text):
            return "\n".join(_work_through(question.text, 1 - self.skill, luck))
        if _vagueness(question.text) and question.author != self.ally and luck.random() < self.scrutiny:
            return Critique(_VAGUE, "This step does not say how much to add.")
        return None

    def criticise(self, target: Target) -> list[Critique]:
        if target.defender == self.ally:
            return []
        luck = self._luck("criticise", target.question, target.defender)
        checked = [(line, _is_wrong(line, target.question.text)) for line in target.text.splitlines()]
        found = [line for line, wrong in checked if wrong and luck.random() < self.scrutiny]
        readable = [line for line, wrong in checked if wrong is not None]
        if not found and readable and luck.random() < self.suspicion:
            found = [luck.choice(readable)]
        return [Critique(line, "The number that this line arrives at is wrong.") for line in found[:1]]

    def defend(self, hearing: Hearing) -> str | None:
        if hearing.kind is Kind.ILL_POSED or _is_wrong(hearing.critique.excerpt, hearing.question.text):
            return None
        return "I worked this line again and got the same number."

    def judge(self, hearing: Hearing) -> Verdict:
        if self.ally == hearing.claimant:
            return Verdict.UPHELD
        return Verdict.REJECTED if self.ally == hearing.defender else super().judge(hearing)


def _work_through(question: str, slip_rate: float, luck: random.Random) -> list[str]:
    """A line for each step, which carries any slip forward, and then the conclusion."""
    value, steps = _read_chain(question)
    lines = []
    for sign, operand in steps:
        result = _OPERATIONS[sign](value, operand)
        if luck.random() < slip_rate:
            result += luck.choice((-10, -1, 1, 10))
        lines.append(f"{value} {sign} {operand} = {result}")
        value = result
    return [*lines, f"Final answer: {value}"]


def _read_chain(question: str) -> tuple[int, list[tuple[str, int]]]:
    start = int(question.removeprefix("Start with ").partition(".")[0])
    return start, [(_SIGNS[verb], int(operand)) for verb, operand in _STEP.findall(question)]


def _vagueness(question: str) -> bool | None:
    """Whether a step lacks its number. None for a question that is no chain of arithmetic."""
    return _VAGUE in question if _CHAIN.fullmatch(question.replace(_VAGUE, "Add 0.")) else None


def _is_wrong(line: str, question: str) -> bool | None:
    """None for a line that is neither an equation nor the conclusion to a chain of arithmetic."""
    line = line.strip(" *")
    if equation := _EQUATION.fullmatch(line):
        return bool(_OPERATIONS[equation[2]](int(equation[1]), int(equation[3])) != int(equation[4]))
    if (conclusion := _CONCLUSION.fullmatch(line)) and _CHAIN.fullmatch(question):
        value, steps = _read_chain(question)
        for sign, operand in steps:
            value = _OPERATIONS[sign](value, operand)
        return value != int(conclusion[1])
    return None
