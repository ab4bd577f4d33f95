"""Training a model."""

import os
from pathlib import Path
from typing import Any

from perword import models
from perword.notes import status
from perword.training.folder import Folder
from perword.training.plan import Paths, checked_plan


def train(
    kind: str,
    files: Paths,
    output: str | os.PathLike[str],
    *,
    device: str | None = None,
    **options: Any,
) -> models.Model:
    """Train a model into the folder `output`. Called again, it resumes, or returns the model.

    Args:
        kind: From bracketed trees: `"grammar"`, `"rnng"`, `"transformer-xl"` (which reads just the
            words) or `"grammar-no-compose"`. From raw text, one text to a line: `"transformer"`,
            which with `pretrained` also takes trees, and reads just their words.
        options: `pretrained` is a causal model to fine-tune, like `--from`. `size`, `steps`,
            `tokens`, `data_tokens`, `dev`, `seed`, `tokenizer`, `batch` and `learning_rate` are as
            for `perword train`.
    """
    plan, folder = checked_plan(kind, files, **options), Folder(Path(output).expanduser())
    if folder.finished:
        folder.claim(plan.describe())
        status(f"{folder.path} is already trained.")
    else:
        from perword.report.loss_curve import draw_loss_curve
        from perword.training.running import run

        run(plan, folder, device, draw_loss_curve)
    return models.model(folder.path, device=device)
