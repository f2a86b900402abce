"""From a face's code to landmarks and a texture, joined by a warp (after Cole et al. 2017).

Both are linear in the code, and fitted in closed form to the user's own faces, with pose and expression regressed out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.sparse import csr_array
from scipy.spatial import Delaunay

from keenlens.model.graph import Graph
from keenlens.tasks.voice.marking import CAPTION_HEIGHT, caption
from keenlens.tasks.voice.portraits import SIDE, Portrait
from keenlens.tasks.voice.shapes import FRAME, Frontal

_FLOW_SIDE = 64
_MOST_FACES = 4000
_BLOCK = 128
# An average of many faces is smooth, so its fine detail is raised by this share.
_SHARPENING, _DETAIL_PIXELS = 0.9, 1.6
_PAPER = 228


@dataclass(frozen=True)
class Decoder:
    """Each array's first row is the mean face, and a further one follows for each number of the code.

    `shapes` [1 + r, K, 2] run from 0 to 1. `textures` [1 + r, SIDE, SIDE / 2, 3] are left halves, on the mean shape.
    """

    shapes: np.ndarray
    textures: np.ndarray

    def append(self, graph: Graph, code: str) -> None:
        """Add the outputs `face`, uint8 with its caption below, and `landmarks` [K, 2] in its pixels."""
        op, weights = graph.op, graph.op("Concat", np.ones(1, np.float32), code, axis=0)

        def blend(rows: np.ndarray) -> str:
            stored = graph.cast(rows.reshape(len(rows), -1), np.float32)
            return op("Reshape", op("MatMul", weights, stored), [1, *rows.shape[1:]])

        half = blend(self.textures.transpose(0, 3, 1, 2).astype(np.float16))
        texture = op("Concat", half, op("Slice", half, [-1], [-SIDE], [3], [-1]), axis=3)
        flow = op("Resize", blend(self._flows().astype(np.float16)), "", "", [1, 2, SIDE, SIDE], mode="linear")
        grid = op("Add", op("Transpose", flow, perm=[0, 2, 3, 1]), (2 * _centres(SIDE) - 1).astype(np.float32))
        warped = op("GridSample", texture, grid, mode="cubic", padding_mode="border")
        pixels = op("Round", op("Clip", op("Transpose", op("Squeeze", warped, [0]), perm=[1, 2, 0]), 0.0, 255.0))
        face = op("Concat", graph.cast(pixels, np.uint8), caption(SIDE), axis=0)
        graph.output("face", face, np.uint8, [SIDE + CAPTION_HEIGHT, SIDE, 3])
        landmarks = op("Sub", op("Squeeze", blend(self.shapes * SIDE), [0]), 0.5)
        graph.output("landmarks", landmarks, np.float32, list(self.shapes.shape[1:]))

    def _flows(self) -> np.ndarray:
        """[1 + r, 2, side, side]: where each pixel is in the texture, to first order, on GridSample's scale."""
        moves = np.concatenate([np.zeros_like(self.shapes[:1]), -2 * self.shapes[1:]]).transpose(1, 0, 2)
        spline = RBFInterpolator(self.shapes[0], moves, kernel="linear", degree=0, smoothing=2e-3)
        flows = spline(_centres(_FLOW_SIDE).reshape(-1, 2))
        return flows.reshape(_FLOW_SIDE, _FLOW_SIDE, -1, 2).transpose(2, 3, 0, 1)


def fit_decoder(portraits: Sequence[Portrait], codes: np.ndarray, shares: np.ndarray) -> Decoder:
    """`codes` [n, r] have unit variance. `shares` [n] add up to one for each speaker."""
    import cv2

    taken = slice(None, None, -(-len(portraits) // _MOST_FACES))
    portraits, frontal = portraits[taken], Frontal.fit([one.landmarks for one in portraits[taken]])
    poses = [frontal.pose(one.landmarks) for one in portraits]
    nuisances, weights = np.array([one.nuisances for one in poses]), shares[taken] * [one.frontality for one in poses]
    design = np.column_stack([np.ones(len(poses)), codes[taken], nuisances / (nuisances.std(0) + 1e-9)])
    # The penalty is worth a few faces, so no single one comes through.
    ridge = np.diag([0, *[4 * weights.mean()] * (design.shape[1] - 1)])
    mixing = np.linalg.solve(design.T * weights @ design + ridge, design.T * weights)[: 1 + codes.shape[1]]
    shapes = np.tensordot(mixing, [one.shape for one in poses], 1)
    blends = _triangles(np.concatenate([shapes[0], FRAME]))

    def unwarp(row: int) -> np.ndarray:
        points = np.concatenate([portraits[row].landmarks[:, :2], poses[row].frame]).astype(np.float32) * SIDE - 0.5
        places = (blends @ points).reshape(SIDE, SIDE, 2)
        texture = cv2.remap(portraits[row].pixels, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        left = poses[row].left_share
        return cv2.addWeighted(texture, left, cv2.flip(texture, 1), 1 - left, 0)[:, : SIDE // 2]

    textures = np.zeros((len(mixing), SIDE, SIDE // 2, 3), np.float32)
    for rows in np.array_split(np.arange(len(poses)), -(-len(poses) // _BLOCK)):
        unwarped = np.array([unwarp(row) for row in rows.tolist()], np.float32)
        textures += np.tensordot(mixing[:, rows].astype(np.float32), unwarped, 1)
    smooth = [cv2.GaussianBlur(one, (0, 0), _DETAIL_PIXELS, borderType=cv2.BORDER_REFLECT) for one in textures]
    head = _head_mask(SIDE)[:, : SIDE // 2]
    textures = head * (textures + _SHARPENING * (textures - smooth))
    textures[0] += (1 - head) * _PAPER
    return Decoder(shapes.astype(np.float32), textures)


def _head_mask(side: int) -> np.ndarray:
    """[side, side, 1]: one within a portrait's head, and fading to nothing around."""
    across, down = (2 * _centres(side) - 1).transpose(2, 0, 1)
    return np.clip(7 * (1 - np.hypot(across / 0.7, down / 0.88)), 0, 1)[..., None].astype(np.float32)


def _centres(side: int) -> np.ndarray:
    """[side, side, 2]: each pixel's x and y, from 0 to 1."""
    return (np.indices((side, side))[::-1].transpose(1, 2, 0) + 0.5) / side


def _triangles(points: np.ndarray) -> csr_array:
    """[SIDE * SIDE, points]: each pixel as a blend of the three `points` around it."""
    mesh, pixels = Delaunay(points), _centres(SIDE).reshape(-1, 2)
    found = mesh.find_simplex(pixels)
    shares = np.einsum("pij,pj->pi", mesh.transform[found, :2], pixels - mesh.transform[found, 2])
    blends = np.column_stack([shares, 1 - shares.sum(1)]).astype(np.float32).ravel()
    return csr_array(
        (blends, mesh.simplices[found].ravel(), 3 * np.arange(len(pixels) + 1)), (len(pixels), len(points))
    )
