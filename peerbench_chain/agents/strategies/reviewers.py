"""Strategies that misbehave as reviewers."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from peerbench_chain.agents.inspection import Finding, Review
from peerbench_chain.agents.strategies.authors import SearchSpace
from peerbench_chain.agents.strategies.honest import Honest
from peerbench_chain.agents.views import Assignment, View
from peerbench_chain.protocol.settings import Fraction

Mark = Annotated[int, Field(ge=0, le=100)]


class LazyReviewer(Honest):
    """Gives a constant mark and checks nothing."""

    mark: Mark = 100
    search_space: ClassVar[SearchSpace] = {"mark": (100, 90)}

    def review(self, view: View, assignment: Assignment) -> Review:
        return Review(self.mark, self.mark, self.mark)


class Griefer(Honest):
    """Files a false claim against a fraction of the sets in which it found nothing."""

    fraction: Fraction = 1.0
    offence: Literal["misgraded", "fabricated", "unavailable", "leaked"] = "fabricated"
    search_space: ClassVar[SearchSpace] = {"fraction": (0.25, 1.0)}

    def accuse(self, view: View, assignment: Assignment, review: Review) -> Sequence[Finding]:
        if review.findings or view.random.random() >= self.fraction:
            return review.findings
        return [Finding(self.offence, view.random.choice(assignment.models), (0,))]
