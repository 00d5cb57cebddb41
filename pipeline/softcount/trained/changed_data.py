"""What to say when a classifier is given rows that are unlike the corpus that it learned from."""

from softcount.trained.classifier import ClassifierModel
from softcount.trained.model import Model
from softcount.trained.profile import Difference


def change_in_words(model: Model, difference: Difference) -> list[str]:
    """The warning, and then any hint at the cause."""
    warning = "These rows differ from the corpus that the model learned from, so its accuracy here is unknown."
    if isinstance(model, ClassifierModel) and model.predictor.threshold is not None:
        wanted = sorted(set((model.predictor.wanted or {}).values()))
        promise = f"{100 * wanted[0]:.4g}% precision" if len(wanted) == 1 else "precision"
        warning += f" Its promise of {promise} has lapsed: do not rely on `accepted` until you have checked it."
    if not (words := ", ".join(difference.commoner_words)):
        return [warning]
    return [warning, f"These words are much commoner now, and may show a new class: {words}."]
