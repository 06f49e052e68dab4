"""What part each variable plays between the treatment and the outcome."""

from causal_engine.graphs.question import Question
from causal_engine.graphs.separation import connected

# In order of precedence: a variable's role is the first that fits it.
MEANINGS = {
    "treatment": "What is changed.",
    "outcome": "What is measured.",
    "mediator": "The treatment acts through it. As a feature it hides part of the total effect.",
    "confounder": "It ties the treatment to the outcome by a back door, which the features must "
    "close, here or elsewhere on that path.",
    "collider": "Causes from the treatment's side and the outcome's side meet in it. As a feature "
    "it can open a false path.",
    "consequence": "It comes after the treatment or the outcome, so it cannot be a feature.",
    "instrument": "It moves with the outcome only through the treatment. As a feature it widens "
    "the interval.",
    "proxy": "It follows a confounder. As a feature it removes some of the distortion, not all.",
    "predictor": "It moves with the outcome and not with the treatment. As a feature it narrows "
    "the interval.",
    "unrelated": "It bears on neither the treatment nor the outcome.",
}


def roles(question: Question) -> dict[str, list[str]]:
    """Every role that fits each variable, the chief one first."""
    arrows, treatment, outcome = question.arrows, question.treatment, question.outcome
    ends = {treatment, outcome}
    later = arrows.below(ends) - arrows.above([treatment])
    back_doors = arrows.cut({treatment})
    with_treatment = connected(back_doors, treatment) - later
    with_outcome = connected(back_doors, outcome) - later
    both = with_treatment & with_outcome
    colliders = _colliders(question)
    members = {
        "mediator": question.mediators,
        "confounder": both & arrows.above(ends),
        "collider": colliders,
        "consequence": later - question.mediators,
        "instrument": with_treatment - with_outcome,
        "proxy": both - arrows.above(ends) - colliders,
        "predictor": with_outcome - with_treatment,
    }
    found = {
        name: [role for role, names in members.items() if name in names] or ["unrelated"]
        for name in question.graph.variables
    }
    return found | {treatment: ["treatment"], outcome: ["outcome"]}


def _colliders(question: Question) -> set[str]:
    """Variables with one cause on the treatment's side and another on the outcome's."""
    arrows, treatment, outcome = question.arrows, question.treatment, question.outcome
    # Neither side may be reached by passing through the other end.
    treatment_side = connected(arrows.cut({outcome}), treatment) - {outcome}
    outcome_side = connected(arrows.cut({treatment}), outcome) - {treatment}
    found = set()
    for name in question.graph.variables:
        left = treatment_side.intersection(arrows.parents[name])
        right = outcome_side.intersection(arrows.parents[name])
        if left and right and len(left | right) > 1:
            # A cause of the outcome puts all its own causes on the outcome's side; that is no
            # second way to the outcome.
            without = arrows.cut({name})
            left &= connected(without.cut({outcome}), treatment)
            right &= connected(without.cut({treatment}), outcome)
            if left and right and len(left | right) > 1:
                found.add(name)
    return found
