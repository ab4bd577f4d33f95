"""Language models. Importing this package, and naming a model, imports no PyTorch."""

from perword.models.language_model import Model
from perword.models.opening import model
from perword.models.request import AttentionQuery, Request, Scores

__all__ = ["AttentionQuery", "Model", "Request", "Scores", "model"]
