"""From a folder to its tokenizer and network."""

from pathlib import Path

import torch
from tokenizers import Tokenizer

from perword.errors import PerwordError
from perword.models.checkpoint import Checkpoint
from perword.models.syntactic.actions import Actions
from perword.models.syntactic.config import Config
from perword.models.syntactic.fine_tuned import fits
from perword.models.syntactic.fine_tuned_steps import FineTunedStepper
from perword.models.syntactic.memory import Stepper
from perword.models.syntactic.rnng import RNNG
from perword.models.syntactic.rnng_steps import RNNGStepper
from perword.models.syntactic.spelling import OwnSpelling, PretrainedSpelling
from perword.models.syntactic.transformer_xl import TransformerXL
from perword.models.syntactic.transformer_xl_steps import TransformerXLStepper
from perword.models.tokenizer import Subwords
from perword.models.weights import Weights


def untrained(config: Config) -> TransformerXL | RNNG:
    return RNNG(config) if config.network == "rnng" else TransformerXL(config)


def load_stepper(checkpoint: Checkpoint, actions: Actions, device: torch.device) -> Stepper:
    config = actions.config
    if isinstance(actions.spelling, PretrainedSpelling):
        weights = Weights(checkpoint)
        if not fits(weights, config):
            raise _unfit(checkpoint)
        return FineTunedStepper(config, weights, actions.spelling, device)
    network = load_network(checkpoint, config).to(device)
    return RNNGStepper(network) if isinstance(network, RNNG) else TransformerXLStepper(network)


def load_network(checkpoint: Checkpoint, config: Config) -> TransformerXL | RNNG:
    stored = dict(Weights(checkpoint))
    # No memory is taken for sizes that the weights cannot fill.
    if config.layers * config.width * max(config.width, config.feedforward) > sum(
        tensor.numel() for tensor in stored.values()
    ):
        raise _unfit(checkpoint)
    network = untrained(config).requires_grad_(False)
    try:
        network.load_state_dict(stored)
    except RuntimeError as error:
        raise _unfit(checkpoint) from error
    return network


def _unfit(checkpoint: Checkpoint) -> PerwordError:
    return PerwordError(
        f"The weights of {checkpoint.name} do not fit its config.json. "
        "Restore the folder, or train the model again."
    )


def read_tokenizer(folder: Path) -> Tokenizer:
    try:
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # tokenizers raises bare exceptions.
        raise PerwordError(
            f"Cannot read {folder / 'tokenizer.json'}: {error}. Restore it, or train again."
        ) from error


def load_actions(checkpoint: Checkpoint, config: Config) -> Actions:
    folder = checkpoint.tokenizer_folder()
    spelling = (
        PretrainedSpelling(Subwords(checkpoint))
        if config.base
        else OwnSpelling(read_tokenizer(folder))
    )
    # A pretrained network may have more rows than its tokenizer has subwords.
    spare = config.subwords - spelling.tokenizer.get_vocab_size()
    if spare < 0 or (spare and not config.base):
        raise PerwordError(
            f"{folder / 'tokenizer.json'} is not the one that the model was trained with. "
            "Restore it, or train the model again."
        )
    return Actions(spelling, config)
