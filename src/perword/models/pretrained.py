"""Networks that run through transformers: masked models, and causal ones of other families."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from perword.errors import PerwordError
from perword.models import devices, placement
from perword.models.distribution import Vocabulary
from perword.models.families import get_positions
from perword.models.language_model import Model
from perword.models.prefix_tree import PrefixTree
from perword.models.request import AttentionQuery, ranges
from perword.models.tokenizer import Subwords
from perword.models.transfers import upload_indices

_COPY_ROWS = 128  # Bounds the temporary copy of the logits.


def load(model: Model, device: torch.device) -> Any:
    """The network, from its own files alone, with every weight accounted for."""
    model.checkpoint.weight_files()
    masked = model.kind == "masked"
    loader: Any = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
    # transformers cannot divide BERT and its kin, whose output layers share their biases.
    gpus = [device] if masked else devices.allowed(model.device)
    placing = _placing(gpus)
    try:
        with _quietly():
            network, report = loader.from_pretrained(
                model.checkpoint.path,
                dtype=getattr(torch, model.dtype),
                trust_remote_code=False,
                # On a GPU, transformers would fetch kernels from the hub and run them.
                use_kernels=False,
                # The fused implementations leave out parts of some architectures.
                attn_implementation="eager",
                output_loading_info=True,
                **placing,
            )
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # transformers raises a dozen types for a file it cannot use.
        cause = str(error).partition("\n")[0] or type(error).__name__
        if "auto_map" in model.checkpoint.config:
            cause += " perword never runs code that comes with a model."
        raise PerwordError(
            f'Cannot load "{model.name}" as a {model.kind} language model: {cause}'
        ) from error
    if report["missing_keys"]:
        raise PerwordError(
            f'Model "{model.name}" has no weights for {min(report["missing_keys"])}, so it is not '
            "a whole language model. Choose one that was trained to predict words."
        )
    if not placing:
        return network.to(device).eval()
    placement.check(model.name, getattr(network, "hf_device_map", {}).values(), gpus)
    return network.eval()


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence transformers, and then give its settings back to the user's own code."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _placing(gpus: list[torch.device]) -> dict[str, Any]:
    """Has accelerate load each tensor straight to its GPU, and carry states between them."""
    if gpus[0].type != "cuda":
        return {}
    if len(gpus) == 1:
        return {"device_map": {"": gpus[0]}}
    return {"device_map": "sequential", "max_memory": placement.room(gpus)}


def positions(network: Any) -> int:
    """The most subwords that the network reads at once."""
    most = get_positions(network.config.get_text_config().to_dict())
    # RoBERTa numbers its positions from just after the padding token's.
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return most if padding is None else most - padding - 1


class OtherDecoder:
    """Any causal model, behind `Decoder`'s interface. Its states are whole rows of logits."""

    def __init__(self, model: Model, subwords: Subwords, device: torch.device) -> None:
        self.network = load(model, device)
        self.device = self.network.device  # That of its first weights.
        self.positions = positions(self.network)
        probe = self._run(torch.tensor([[1, 2, 3], [1, 2, 4]])).float().log_softmax(-1)
        if not torch.allclose(probe[0, :2], probe[1, :2], atol=1e-3):
            raise PerwordError(
                f'Model "{model.name}" looks at later words, so it is not a causal language model.'
            )
        self.vocabulary = Vocabulary.of(subwords, probe.shape[-1], self.device)
        self.width = self.network.get_input_embeddings().weight.shape[1]

    def _run(self, ids: Tensor) -> Tensor:
        ids = ids.to(self.device)
        return self.network(ids, attention_mask=torch.ones_like(ids), use_cache=False).logits

    def logits(self, states: Tensor) -> Iterable[Tensor]:
        return self.vocabulary.split(states)

    def forward(
        self, tree: PrefixTree, asked: Collection[AttentionQuery] = ()
    ) -> tuple[Tensor, dict[AttentionQuery, Tensor]]:
        states = torch.empty(len(tree.wanted), len(self.vocabulary), device=self.device)
        indices = range(len(tree.windows))
        for group in devices.padded_batches(
            indices, lambda index: len(tree.windows[index].ids), self.device
        ):
            windows = [tree.windows[index] for index in group]
            firsts, lengths = np.array([(window.first, len(window.ids)) for window in windows]).T
            # Padding on the right cannot reach the positions before it.
            padded = np.zeros((len(group), lengths.max()), dtype=np.int64)
            padded[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(
                [window.ids for window in windows]
            )
            counts = lengths - firsts
            nodes = tree.paths[ranges(tree.window_offsets[group] + firsts, counts)]
            # Windows that open alike share nodes, which take the values of the first of them.
            rows, distinct = np.unique(np.searchsorted(tree.wanted, nodes), return_index=True)
            cells = ranges(np.arange(len(group)) * lengths.max() + firsts, counts)[distinct]
            ids, targets, sources = upload_indices(self.device, padded, rows, cells)
            logits = self._run(ids).to(self.device).flatten(0, 1)
            for target, source in zip(
                targets.split(_COPY_ROWS), sources.split(_COPY_ROWS), strict=True
            ):
                states.index_copy_(0, target, logits.index_select(0, source).float())
        return states, {}
