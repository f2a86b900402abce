"""A front for marks too small to survive shrinking: the most unusual spots of a large view."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from keenlens.datasets.splits import members
from keenlens.features.library import Library
from keenlens.features.looks import GLANCE
from keenlens.features.views import picture_input, resize
from keenlens.media.decode import load_picture
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.progress import map_on_cores
from keenlens.tasks.classify.frozen import Front
from keenlens.tasks.classify.spot_head import fit_spot_head
from keenlens.tasks.classify.study import Study
from keenlens.training.export import append_network, export_network
from keenlens.training.networks import Normalise, licence_of, load_trunk

# At this side a mark 1% of the width is 6 px, which the first block of a ResNet still resolves.
SIDE = 640
# As a multiple of the standard look's time.
COST = 7
_NETWORK = "resnet18.tv_in1k"
_GRID = SIDE // 4 - 1
_WIDTH = 64
_SPOTS = 32
_USUAL_SPOTS = 256
_USUAL_PICTURES = 24


class _AgainstSurroundings(nn.Module):
    """Each cell less the mean around it, so that a mark looks the same on any background."""

    def forward(self, maps: Tensor) -> Tensor:
        around = functional.avg_pool2d(maps, 8, 4, 3, count_include_pad=False)
        return maps - functional.interpolate(around, _GRID, mode="bilinear")


def spot_front(study: Study, library: Library, chosen: np.ndarray) -> Front:
    """What is usual is measured on a few of the `chosen` rows, without their labels. A glance serves `unsure`."""
    trunk = load_trunk(_NETWORK, SIDE, pretrained=True)
    layers = (getattr(trunk, name) for name in ("conv1", "bn1", "act1", "maxpool", "layer1"))
    first_block = nn.Sequential(Normalise(trunk), *layers, nn.AvgPool2d(2, 1), _AgainstSurroundings())
    graph = Graph(library.backbone(GLANCE))
    graph.rename("attention", "glance_attention")
    op = graph.op
    (maps,) = append_network(
        graph, export_network(first_block, (1, 3, SIDE, SIDE)), resize(graph, picture_input(graph), SIDE)
    )
    cells = op("Transpose", op("Reshape", maps, [_WIDTH, -1]))

    sampler = Graph(graph.proto)
    sampler.output("cells", sampler.op("Gather", cells, list(range(0, _GRID**2, 7))), np.float32, None)
    rows = np.flatnonzero(chosen)
    usual = np.concatenate(_run(sampler, study, rows[:: max(1, len(rows) // _USUAL_PICTURES)])["cells"])
    variances, axes = np.linalg.eigh(np.cov(usual.T))
    whiten = (axes / np.sqrt(variances + 0.01 * variances.mean() + 1e-9)).astype(np.float32)

    whitened = op("Gemm", cells, whiten, -usual.mean(0) @ whiten)
    centres = _cluster((usual - usual.mean(0)) @ whiten)
    nearest = op("ReduceMin", op("Gemm", whitened, centres, np.square(centres).sum(1), alpha=-2.0, transB=1), [1])
    oddness = op("Reshape", op("Add", op("ReduceSumSquare", whitened, [1]), nearest), [1, 1, _GRID, _GRID])
    is_peak = op("Equal", oddness, op("MaxPool", oddness, kernel_shape=[5, 5], pads=[2] * 4))
    places = graph.op_with_results(2, "TopK", op("Reshape", op("Where", is_peak, oddness, 0.0), [-1]), [_SPOTS])[1]
    graph.output("features", "features", np.float16, None)
    graph.output("spots", graph.cast(op("Gather", whitened, places), np.float16), np.float16, None)
    coarse = op("Squeeze", op("MaxPool", oddness, kernel_shape=[5, 5], strides=[5, 5], ceil_mode=1), [0, 1])
    graph.output(
        "attention",
        graph.cast(op("Div", coarse, op("Add", op("ReduceMax", coarse, keepdims=0), 1e-6)), np.float16),
        np.float16,
        None,
    )
    outputs = _run(graph, study, np.arange(len(study.samples)))
    return Front(
        name=f"unusual spots at {SIDE} px",
        graph=lambda: graph.proto,
        least_side=SIDE,
        attention=outputs.pop("attention"),
        outputs=outputs,
        fit_head=fit_spot_head,
        backbone=f"{_NETWORK} + {Front.backbone}",
        licence=f"{licence_of(trunk)} + {Front.licence}",
        settings={"size": SIDE},
    )


def _cluster(points: np.ndarray) -> np.ndarray:
    """k-means centres, begun far from the mean so that a part's usual edges and lettering get their own."""
    lengths = np.square(points, dtype=np.float64).sum(1) + 1e-9
    centres = points[np.random.default_rng(0).choice(len(points), _USUAL_SPOTS, p=lengths / lengths.sum())]
    for _ in range(6):
        nearest = (np.square(centres).sum(1) - 2 * points @ centres.T).argmin(1)
        centres = np.array([points[rows].mean(0) for rows in members(nearest)])
    return centres


def _run(graph: Graph, study: Study, rows: np.ndarray) -> dict[str, np.ndarray]:
    session, paths = Session(graph.proto), [study.samples[row].path for row in rows]
    title = f"Looking for small marks in {len(paths):,} pictures"
    outputs = list(map_on_cores(lambda path: session.run(load_picture(path, SIDE).pixels), paths, title))
    return {name: np.array([output[name] for output in outputs]) for name in outputs[0]}
