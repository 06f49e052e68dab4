"""From a table as the analyst keeps it to the arrays that a fit needs, with every guard."""

from causal_engine.study.features import Features
from causal_engine.study.prepare import prepare_arms, prepare_doses
from causal_engine.study.prepared import ArmStudy, DoseStudy, Study

__all__ = ["ArmStudy", "DoseStudy", "Features", "Study", "prepare_arms", "prepare_doses"]
