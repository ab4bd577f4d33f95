import numpy as np
import torch

from perword.models.syntactic.config import Config
from perword.models.syntactic.layout import Layout
from perword.models.syntactic.networks import untrained
from perword.training.sizes import SIZES

NAMES = "<s> the dog chased cats (S (NP (VP S) NP) VP)".split()  # noqa: SIM905
SENTENCE = "(S (NP the dog NP) (VP chased (NP cats NP) VP) S)"
# Input, depth, target, and each visible key with its relative position.
WORKED = """
<s>    0 (S     0(0)
(S     1 (NP    0(1) 1(0)
(NP    2 the    0(2) 1(1) 2(0)
the    3 dog    0(3) 1(2) 2(1) 3(0)
dog    3 NP)    0(3) 1(2) 2(1) 3(0) 4(0)
NP)    2 -      2(0) 3(-1) 4(-1) 5(0)
NP)    2 (VP    0(2) 1(1) 5(0) 6(0)
(VP    2 chased 0(2) 1(1) 5(0) 7(0)
chased 3 (NP    0(3) 1(2) 5(1) 7(1) 8(0)
(NP    3 cats   0(3) 1(2) 5(1) 7(1) 8(0) 9(0)
cats   4 NP)    0(4) 1(3) 5(2) 7(2) 8(1) 9(1) 10(0)
NP)    3 -      9(0) 10(-1) 11(0)
NP)    3 VP)    0(3) 1(2) 5(1) 7(1) 8(0) 11(0) 12(0)
VP)    2 -      7(0) 8(-1) 11(-1) 13(0)
VP)    2 S)     0(2) 1(1) 5(0) 13(0) 14(0)
"""


def table(network):
    config = Config(network, 5, ("S", "NP", "VP"), 1, 1, 8, 8)
    actions = np.array([NAMES.index(name) for name in SENTENCE.split()])
    layout = Layout([actions, np.tile(actions, 2)], config, torch.device("cpu"))
    visible, relative, depths = layout.visible()[0], layout.relative()[0], layout.depths[0]
    return [
        [
            NAMES[layout.inputs[0, i]],
            str(depths[i].item()),
            [*NAMES, "-"][layout.targets[0, i]],
            *(f"{j}({relative[i, depths[j]]})" for j in visible[i].nonzero()[:, 0].tolist()),
        ]
        for i in range(layout.real[0].sum())
    ]


def test_masks_and_positions_equal_the_worked_table():
    assert table("grammar") == [line.split() for line in WORKED.strip().splitlines()]


def test_without_composition_closers_come_once_and_all_earlier_positions_are_visible():
    rows = table("grammar-no-compose")
    assert [row[2] for row in rows] == SENTENCE.split()
    assert [row[3:] for row in rows] == [[f"{j}({i - j})" for j in range(i + 1)] for i in range(12)]


def test_the_paper_size_has_the_published_number_of_parameters():
    size, labels = SIZES["grammar"]["paper"], tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    size = size.dimensions
    shape = (size.layers, size.heads, size.width, 4 * size.width)
    with torch.device("meta"):
        network = untrained(Config("grammar", size.vocabulary - 52, labels, *shape))
    assert sum(parameter.numel() for parameter in network.parameters()) == 251_887_616
