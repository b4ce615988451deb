"""CLEVR's camera: a 35 mm lens on a 32 mm sensor, aimed at the origin with no roll."""

import numpy as np

from d3core.world.geometry import (
    KIND,
    RADIUS,
    Vector,
    X,
    Y,
    add,
    cross,
    dot,
    kernel,
    per_ray,
    reach,
    scale,
    unit,
)

Frame = tuple[Vector, Vector, Vector, Vector]  # eye, right, up, forward

CAMERA = np.array([7.4811, -6.5076, 5.3437])
CAMERA_JITTER = 0.5
FOCAL = 35 / 32  # in image widths
WIDTH, HEIGHT = 480, 320  # the size to which `pixel_coords` refer

# Ground directions in the order of RELATIONS. CLEVR keeps these whatever the camera's jitter.
_LEFT, _BEHIND = np.array([-0.6563113, -0.7544903, 0.0]), np.array([-0.7544903, 0.6563113, 0.0])
DIRECTIONS = np.array([_LEFT, -_LEFT, -_BEHIND, _BEHIND]) + 0.0


@kernel
def frame_of(camera: np.ndarray) -> Frame:
    eye = (camera[0], camera[1], camera[2])
    forward = unit(scale(eye, -1.0))
    right = unit(cross(forward, (0.0, 0.0, 1.0)))
    return eye, right, cross(right, forward), forward


@per_ray
def ray_through(frame: Frame, column: float, row: float, width: int, height: int) -> Vector:
    step = 1 / (FOCAL * width)
    ray = add(frame[3], frame[1], (column - width / 2) * step)
    return unit(add(ray, frame[2], (height / 2 - row) * step))


@per_ray
def pixel_of(frame: Frame, point: Vector, width: int, height: int) -> Vector:
    """Column, row and depth of a point."""
    offset = add(point, frame[0], -1.0)
    depth = dot(offset, frame[3])
    zoom = FOCAL * width / depth
    return (
        width / 2 + zoom * dot(offset, frame[1]),
        height / 2 - zoom * dot(offset, frame[2]),
        depth,
    )


@kernel
def screen_boxes(frame: Frame, solids: np.ndarray, width: int, height: int) -> np.ndarray:
    """For each solid, the columns and rows (first, past the last) outside which it cannot show."""
    boxes = np.empty((len(solids), 4), np.int64)
    for i in range(len(solids)):
        centre = (solids[i, X], solids[i, Y], solids[i, RADIUS])
        column, row, depth = pixel_of(frame, centre, width, height)
        radius = reach(solids[i, KIND], solids[i, RADIUS])
        half = 1.15 * FOCAL * width * radius / max(depth - radius, 1e-3) + 2
        boxes[i, 0], boxes[i, 1] = max(0, column - half), min(width, column + half)
        boxes[i, 2], boxes[i, 3] = max(0, row - half), min(height, row + half)
    return boxes


@kernel
def project(cameras: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """CLEVR's `pixel_coords`, unrounded, for cameras (N, 3) and positions (N, K, 3)."""
    pixels = np.empty(positions.shape)
    for n in range(len(cameras)):
        frame = frame_of(cameras[n])
        for k in range(positions.shape[1]):
            x, y, z = positions[n, k]
            pixels[n, k] = pixel_of(frame, (x, y, z), WIDTH, HEIGHT)
    return pixels


@kernel
def unproject(pixels: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The points (M, 3) at the given heights that the unjittered camera sees at pixels (M, 2)."""
    frame = frame_of(CAMERA)
    points = np.empty((len(pixels), 3))
    for m in range(len(pixels)):
        ray = ray_through(frame, pixels[m, 0], pixels[m, 1], WIDTH, HEIGHT)
        points[m] = add(frame[0], ray, (heights[m] - CAMERA[2]) / ray[2])
    return points


def recover_camera(positions: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Where the camera of a real CLEVR scene stood, from its objects (K, 3) and `pixel_coords`.

    Falls back on the unjittered camera when no position explains the pixels to within two, as
    happens when they refer to another image size.
    """
    from scipy.optimize import least_squares

    def misses(camera: np.ndarray) -> np.ndarray:
        return ((project(camera[None], positions[None])[0] - pixels) * (1, 1, 50)).ravel()

    if len(positions) == 0 or np.isnan(pixels).any():
        return CAMERA
    fit = least_squares(misses, CAMERA)
    return fit.x if np.abs(fit.fun).max() < 2 else CAMERA
