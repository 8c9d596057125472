"""`cascade`: ask languages best first, weigh their votes, and stop once the lead is safe."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from lsk_tui.analysis.matrix import MISSING, UNANSWERED, Flags, Floats, Ints, Matrix, running_vote
from lsk_tui.analysis.routing.router import Router
from lsk_tui.records import LETTERS

# A further call must buy this much accuracy on training rows.
CALL_PRICE = 0.004
SAFE_LEADS = (1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0)
DEPTHS = (3, 5, 8)
# Smoothing: skill is measured as if a language had also guessed about this many times.
SKILL_PRIOR = 2.0
# Smoothing: each letter's rate of wrong guesses is pulled to the average with this weight, in questions.
HABIT_PRIOR = 50.0


@dataclass(frozen=True, eq=False)
class Policy:
    """How the cascade weighs votes and when it stops.

    A language is modelled as knowing the answer with probability `skill`, and else guessing by its
    `habits`: the shares of its guesses by number of choices, language and letter. So a vote for the
    letter that it usually guesses counts for little. `by_skill` asks in order of skill rather than in
    `auto`'s, which suits a language that is often silent but otherwise right. Asking stops at a
    `safe_lead` in log-odds, or once `depth` languages have voted.
    """

    skill: Floats
    habits: Floats
    by_skill: bool
    safe_lead: float
    depth: int

    def plan(self, router: Router, expected: Floats, choices: Ints, among: Flags | None = None) -> "Plan":
        """The order in which to ask each question, of all languages or only those `among`."""
        skill = np.where(np.isfinite(expected), self.skill, -np.inf)
        if not self.by_skill:
            skill = skill + (expected - router.overall) / (1 - 1 / choices[:, None])
        orders = router.orders(skill if self.by_skill else expected)
        if among is not None:
            orders = orders[among[orders]].reshape(len(orders), among.sum())
        skill = np.take_along_axis(skill, orders, axis=1).clip(0.002, 0.99)
        return Plan(self, orders, skill / (1 - skill), choices)


@dataclass(frozen=True, eq=False)
class Plan:
    """By question: the languages in asking order, each one's odds of knowing, and the number of choices."""

    policy: Policy
    orders: Ints
    knowing: Floats
    choices: Ints

    def weights(self, letters: Ints | int) -> Floats:
        """The log-odds that these letters, given in asking order, add to themselves."""
        habits = self.policy.habits[self.choices[:, None], self.orders, letters]
        return np.asarray(np.log1p(self.knowing / habits))


@dataclass(frozen=True, eq=False)
class Cascade:
    """The cascade for one question, a step at a time. `plan` has its `languages`, in asking order.

    `votes` maps each language asked so far to its letter, or to None if it gave none.
    """

    languages: tuple[str, ...]
    plan: Plan

    def step(self, votes: Mapping[str, str | None]) -> tuple[str | None, str | None]:
        """The language to ask now, or None when the answer stands, and the letter that leads."""
        letters = [votes.get(code) for code in self.languages]  # those not yet asked count as unanswered
        given = [LETTERS.index(letter) if letter else UNANSWERED for letter in letters]
        (leader,), (calls,) = Replay(self.plan, np.array([given])).run(self.plan.policy)
        waiting = (code for code in self.languages[:calls] if code not in votes)
        return next(waiting, None), LETTERS[leader] if leader >= 0 else None


class Replay:
    """The cascade on stored `letters`, in asking order. Languages beyond the plan's have no weight."""

    def __init__(self, plan: Plan, letters: Ints) -> None:
        planned = plan.orders.shape[1]
        weights, usual = np.zeros((2, *letters.shape))
        weights[:, :planned] = plan.weights(letters[:, :planned].clip(0))
        # A vote that is not yet cast is weighed as a letter that is guessed as often as any other.
        usual[:, :planned] = np.log1p(plan.knowing * plan.choices[:, None])
        places = np.argsort(letters == MISSING, axis=1, kind="stable")
        letters = np.take_along_axis(letters, places, axis=1)
        weights, usual = (np.take_along_axis(it, places, axis=1) for it in (weights, usual))
        self._last = (letters != MISSING).sum(axis=1) - 1
        self._spent = (usual * (letters != MISSING)).cumsum(axis=1)
        self._votes = (letters >= 0).cumsum(axis=1)
        self._leader, self._lead = running_vote(letters, weights)
        self._to_come: dict[int, Floats] = {}

    def run(self, rule: Policy) -> tuple[Ints, Ints]:
        """Each question's letter and number of calls, when asking stops as this rule says."""
        (count, width), depth = self._votes.shape, rule.depth
        if depth not in self._to_come:
            horizon = np.minimum(np.arange(width) + np.maximum(depth - self._votes, 0), width - 1)
            self._to_come[depth] = np.take_along_axis(self._spent, horizon, axis=1) - self._spent
        stops = (self._votes > 0) & (self._lead >= np.minimum(rule.safe_lead, self._to_come[depth]))
        stops[np.arange(count), self._last] = True
        last = stops.argmax(axis=1)
        return self._leader[np.arange(count), last], last + 1


def fit_policy(train: Matrix, router: Router, expected: Floats) -> Policy:
    """The rule with the best training accuracy after paying for its calls.

    The simplest rule asks as `auto` does and goes on only while there is no answer, so it cannot do
    worse than `auto`. Another must beat it by a standard error.
    """
    answered, guessing = train.letters >= 0, (train.choices > 0) / train.choices.clip(1)
    skill = (train.correct.sum(axis=0) - guessing @ answered) / ((1 - guessing) @ answered + SKILL_PRIOR)
    simplest = Policy(skill, _habits(train), by_skill=False, safe_lead=0.0, depth=1)
    if train.short:
        return simplest
    train, tried = train.only(np.isfinite(expected)), []
    for policy in (simplest, replace(simplest, by_skill=True)):
        plan = policy.plan(router, expected, train.choices)
        replay = Replay(plan, np.take_along_axis(train.letters, plan.orders, axis=1))
        longer = [replace(policy, safe_lead=lead, depth=depth) for depth in DEPTHS for lead in SAFE_LEADS]
        for rule in (policy, *longer):
            letters, calls = replay.run(rule)
            tried.append((rule, train.graded(letters), calls.mean()))
    worth = [
        (right.sum() - np.sqrt(np.sum(right != tried[0][1]))) / len(train) - CALL_PRICE * calls
        for _, right, calls in tried
    ]
    return tried[int(np.argmax(worth))][0]


def _habits(train: Matrix) -> Floats:
    """Each language's shares of guesses. Only wrong answers count, so a lopsided key is no habit."""
    habits = np.ones((len(LETTERS) + 1, len(train.languages), len(LETTERS)))
    for choices in range(2, len(LETTERS) + 1):
        rows, letters = train.choices == choices, np.arange(choices)
        given, is_wrong = train.letters[rows, :, None], train.key[rows, None, None] != letters
        slips = ((given == letters) & is_wrong).sum(axis=0)
        chances = ((given >= 0) & is_wrong).sum(axis=0)
        average = (slips.sum(axis=1, keepdims=True) + 1) / (chances.sum(axis=1, keepdims=True) + choices)
        rates = (slips + HABIT_PRIOR * average) / (chances + HABIT_PRIOR)
        habits[choices, :, :choices] = rates / rates.sum(axis=1, keepdims=True)
    return habits
