"""Runs one submission on every case, then explains and shrinks its failure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svmopt.grading.case import Case
from svmopt.grading.grades import CONVENTIONS, Grade, Outcome, Rules
from svmopt.grading.marking import REMEDIES, finding, marked, step_finding
from svmopt.grading.runner import Limits, Runner, SubmissionError
from svmopt.grading.shrinking import shrunk
from svmopt.grading.submissions import Submission
from svmopt.kernels import Linear
from svmopt.records.finding import Finding
from svmopt.records.solution import Solution

ATTEMPTS = 25
"""A faithful textbook SMO can stop short by bad luck, on some cases three times out of four."""
FEW_ATTEMPTS = 5
"""Enough where luck plays little part, or once the submission has failed anyway."""
FORCED = ("timeout", "memory", "output", "stray_process")
FORCED_ENDINGS = {"course": 1, "research": 5}
"""After this many cases ended by force, the rest are skipped."""
PATTERNS = ("intercept_sign", "one_sided_kkt", "no_progress")
"""A single case can show these by chance, so they count only when they recur."""
SHORT = ("stopped_early", "intercept_value", "intercept_frozen", *PATTERNS)
SHRINK_SECONDS = 20.0


def grade(
    submission: Submission,
    cases: Sequence[Case],
    rules: Rules,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Grade:
    """`progress` hears how many cases are done, again and again while the submission works."""
    limits = Limits(rules.time_limit, rules.memory_limit)
    outcomes: list[Outcome] = []
    with Runner(
        submission.path, submission.function, limits, lambda: progress(len(outcomes), len(cases))
    ) as runner:
        try:
            features = bool(runner.load().get("features"))
        except SubmissionError as error:
            return Grade(submission, (), (_unloadable(error, submission),))
        cases = [case for case in cases if not features or isinstance(case.problem.kernel, Linear)]
        if not cases:
            cause = "A fit that takes X is graded on the linear kernel, and no case has that."
            return Grade(submission, (), (Finding("malformed", cause, "Take K instead of X."),))
        examiner = _Examiner(runner, rules, features)
        for case in cases:
            over = _settled(outcomes, rules.level)
            late = any(outcome.status == "failed" for outcome in outcomes)
            outcomes.append(Outcome(case, "skipped") if over else examiner.examined(case, late))
        outcomes = _with_patterns_weighed(outcomes)
        examples = _first_of_each_kind(outcomes)
        if not examples:
            return Grade(submission, tuple(outcomes), ())
        lead = next(iter(examples))
        if lead == "intercept_sign" and rules.level == "course":
            # With the wrong sign no later attempt can pass, so other shortfalls may be mere luck.
            examples = {lead: examples[lead]}
        showing = sorted((o for o in outcomes if _shows(o, lead)), key=lambda o: len(o.case))
        smallest = examiner.shrunk(examiner.firm(showing, outcomes), lead)
        findings = tuple(_placed(code, outcome) for code, outcome in examples.items())
        return Grade(submission, tuple(outcomes), findings, smallest)


def _settled(outcomes: Sequence[Outcome], level: str) -> bool:
    """Whether the remaining cases would cost more time than they are worth."""
    forced = [fault.code for o in outcomes for fault in o.findings if fault.code in FORCED]
    failures = sum(outcome.status == "failed" for outcome in outcomes)
    return len(forced) >= FORCED_ENDINGS[level] or ("timeout" in forced and failures > 1)


def _unloadable(error: SubmissionError, submission: Submission) -> Finding:
    remedy = (
        f"The file must import cleanly and define {submission.function}(K, y, C); put script code "
        "under if __name__ == '__main__'."
    )
    return Finding("load", f"The file could not be loaded: {error}.", remedy)


@dataclass(frozen=True)
class _Examiner:
    runner: Runner
    rules: Rules
    features: bool

    def examined(self, case: Case, late: bool = False, seconds: float | None = None) -> Outcome:
        first = self._attempt(case, 0, seconds)
        attempts = FEW_ATTEMPTS if late or case.forgiving else ATTEMPTS
        for attempt in range(1, attempts if self.rules.level == "course" else 1):
            if not _merely_short(first):
                break
            again = self._attempt(case, attempt, seconds)
            if again.status == "passed":
                return replace(again, attempts=attempt + 1)
            if not _merely_short(again):
                break
        return first

    def _attempt(self, case: Case, attempt: int, seconds: float | None) -> Outcome:
        """Later attempts shuffle the rows, which also moves a solver that seeds itself."""
        problem, rules = case.problem, self.rules
        rng = np.random.default_rng([rules.seed, attempt])
        order = rng.permutation(len(case)) if attempt else np.arange(len(case))
        K = case.K[np.ix_(order, order)]
        request = {
            "data": problem.X[order] if self.features else K, "K": K, "y": problem.signs[order],
            "C": problem.C, "seed": rng.integers(2**32), "size": case.alpha.max(),
            "tolerance": max(rules.gap / 10, 1e-9),
        }  # fmt: skip
        try:
            reply = self.runner.call(request, seconds)
        except SubmissionError as error:
            fault = finding(error.code, f"It gave no answer: {error}.")
            return Outcome(case, "failed", (fault,), output=self.runner.output)
        alpha = np.array(reply["alpha"])[np.argsort(order)]
        solution = Solution(alpha, CONVENTIONS[rules.convention] * reply["intercept"])
        gap, faults = marked(
            case, solution, rules.gap, lenient=rules.level == "course", explain=not attempt
        )
        if reply["step_fault"]:
            faults.append(step_finding(reply["step_fault"], problem.C))
        return Outcome(
            case, "failed" if faults else "passed", tuple(faults), gap, solution,
            steps=reply["steps"], output=self.runner.output,
        )  # fmt: skip

    def firm(self, showing: Sequence[Outcome], outcomes: Sequence[Outcome]) -> Outcome:
        """The first of these that survives every attempt, and so fails again when it is rerun."""
        earliest = next(outcome for outcome in outcomes if outcome.status == "failed")
        for outcome in showing:
            if outcome is earliest or not _merely_short(outcome):
                return outcome
            if self.examined(outcome.case).status == "failed":
                return outcome
        return earliest

    def shrunk(self, outcome: Outcome, code: str) -> Outcome:
        limit = self.rules.time_limit
        code = "intercept_value" if code == "intercept_frozen" else code  # as one case shows it
        # A hang is shrunk under a short limit, and the result then confirmed under the full one.
        seconds = limit / 20 if code == "timeout" else None
        if code in FORCED and len(outcome.case) <= 4:
            return outcome
        if code == "timeout" and self.rules.level == "research":
            return outcome  # on a hard case it is mostly slowness, which a smaller one would lose

        def fails(case: Case) -> bool:
            return _shows(self.examined(case, seconds=seconds), code)

        budget = min(limit / 2, SHRINK_SECONDS) if code in FORCED else SHRINK_SECONDS
        case = shrunk(outcome.case, fails, budget)
        if case is outcome.case:
            return outcome
        confirmed = self.examined(case)
        return confirmed if _shows(confirmed, code) else outcome


def _shows(outcome: Outcome, code: str) -> bool:
    return any(fault.code == code for fault in outcome.findings)


def _merely_short(outcome: Outcome) -> bool:
    """Feasible all the way, but not optimal."""
    return bool(outcome.findings) and all(fault.code in SHORT for fault in outcome.findings)


def _with_patterns_weighed(outcomes: list[Outcome]) -> list[Outcome]:
    """A pattern that explains most failures replaces the general finding; others are dropped."""
    short = [outcome for outcome in outcomes if _merely_short(outcome)]
    recurring = {code for code in PATTERNS if 2 * sum(_shows(o, code) for o in short) >= len(short)}
    intercepts = [outcome.solution.intercept for outcome in outcomes if outcome.solution]
    frozen = len(intercepts) > 5 and len(set(intercepts)) == 1

    def weighed(outcome: Outcome) -> Outcome:
        faults = [fault for fault in outcome.findings if fault.code in recurring]
        if frozen and not _shows(outcome, "no_progress"):
            cause = f"The intercept is never updated: it is {intercepts[0]:g} on every case."
            faults = [finding("intercept_frozen", cause)]
        general = [fault for fault in outcome.findings if fault.code not in PATTERNS]
        return replace(outcome, findings=tuple(faults or general or outcome.findings))

    return [weighed(outcome) if outcome in short else outcome for outcome in outcomes]


def _first_of_each_kind(outcomes: Sequence[Outcome]) -> dict[str, Outcome]:
    """For each kind of finding, its smallest case. Hard faults lead, then the most frequent."""
    showing = {code: [o for o in outcomes if _shows(o, code)] for code in REMEDIES}
    order = sorted(showing, key=lambda code: (code in SHORT, -len(showing[code]) * (code in SHORT)))
    return {c: min(showing[c], key=lambda o: len(o.case)) for c in order if showing[c]}


def _placed(code: str, outcome: Outcome) -> Finding:
    fault = next(fault for fault in outcome.findings if fault.code == code)
    return replace(fault, cause=f"On {outcome.case.name}: {fault.cause}")
