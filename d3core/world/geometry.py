"""Compiled vectors, and CLEVR's three solids with their bevelled edges.

A solid is a row with the columns below. It rests on the floor, so its centre is (x, y, r).
"""

import math

import numpy as np
from numba import njit

from d3core.world.attributes import CUBE, SPHERE

Vector = tuple[float, float, float]
X, Y, RADIUS, KIND, COS, SIN, METAL, RED, GREEN, BLUE = range(10)
FAR = 1e9
CUBE_BEVEL, CYLINDER_BEVEL = 0.16, 0.06  # as shares of the radius

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
# For functions that run once a ray or more. They make no arrays, so they need no reference counts.
per_ray = njit(cache=True, fastmath=True, error_model="numpy", forceinline=True, _nrt=False)  # type: ignore[call-overload]


@per_ray
def add(a: Vector, b: Vector, times: float) -> Vector:
    """a + times * b."""
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@per_ray
def scale(a: Vector, times: float) -> Vector:
    return a[0] * times, a[1] * times, a[2] * times


@per_ray
def product(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@per_ray
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@per_ray
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@per_ray
def unit(a: Vector) -> Vector:
    return scale(a, 1.0 / math.sqrt(dot(a, a) + 1e-18))


@per_ray
def from_centre(solids: np.ndarray, i: int, point: Vector) -> Vector:
    return point[0] - solids[i, X], point[1] - solids[i, Y], point[2] - solids[i, RADIUS]


@per_ray
def turn(v: Vector, cos: float, sin: float) -> Vector:
    """Rotate about the vertical."""
    return cos * v[0] - sin * v[1], sin * v[0] + cos * v[1], v[2]


@per_ray
def reach(kind: float, radius: float) -> float:
    """The radius of the sphere that encloses a solid."""
    return radius * (1.0 if kind == SPHERE else 1.62 if kind == CUBE else 1.41)


@per_ray
def _beyond_core(kind: float, radius: float, p: Vector) -> tuple[Vector, float]:
    """A prism is a sharp core padded by its bevel: how far p is outside the core on each axis."""
    if kind == CUBE:
        core = radius * (1 - CUBE_BEVEL)
        return (abs(p[0]) - core, abs(p[1]) - core, abs(p[2]) - core), radius - core
    core = radius * (1 - CYLINDER_BEVEL)
    return (math.sqrt(p[0] ** 2 + p[1] ** 2) - core, -FAR, abs(p[2]) - core), radius - core


@per_ray
def prism_distance(kind: float, radius: float, p: Vector) -> float:
    """Signed distance from a cube or cylinder, in its own frame."""
    q, bevel = _beyond_core(kind, radius, p)
    outside = (max(q[0], 0.0), max(q[1], 0.0), max(q[2], 0.0))
    return math.sqrt(dot(outside, outside)) + min(max(q[0], q[1], q[2]), 0.0) - bevel


@per_ray
def beside_solids(solids: np.ndarray, point: Vector) -> Vector:
    """A point of the floor, moved out from under any cube or cylinder that stands on it."""
    for i in range(len(solids)):
        kind, radius = solids[i, KIND], solids[i, RADIUS]
        offset = (point[0] - solids[i, X], point[1] - solids[i, Y], 0.0)
        if kind != SPHERE and dot(offset, offset) < 2.5 * radius * radius:
            gap = prism_distance(kind, radius, turn(offset, solids[i, COS], -solids[i, SIN]))
            if gap < 0.02:
                return add(point, offset, (0.02 - gap) / max(radius + gap, 0.1))
    return point


@per_ray
def normal_at(solids: np.ndarray, i: int, point: Vector) -> Vector:
    p, kind = from_centre(solids, i, point), solids[i, KIND]
    if kind == SPHERE:
        return unit(p)
    p = turn(p, solids[i, COS], -solids[i, SIN])
    q, _ = _beyond_core(kind, solids[i, RADIUS], p)
    a, b, up = max(q[0], 0.0), max(q[1], 0.0), math.copysign(max(q[2], 0.0), p[2])
    if kind == CUBE:
        n = (math.copysign(a, p[0]), math.copysign(b, p[1]), up)
    else:
        a /= math.sqrt(p[0] ** 2 + p[1] ** 2 + 1e-12)
        n = (a * p[0], a * p[1], up)
    return turn(unit(n), solids[i, COS], solids[i, SIN])


@per_ray
def _slab(origin: float, direction: float, half: float) -> tuple[float, float]:
    inverse = 1.0 / (direction if abs(direction) > 1e-9 else 1e-9)
    middle, spread = -origin * inverse, half * abs(inverse)
    return middle - spread, middle + spread


@per_ray
def hit(solids: np.ndarray, i: int, origin: Vector, ray: Vector) -> float:
    """Distance along a unit ray to solid i, or FAR."""
    o, kind, radius = from_centre(solids, i, origin), solids[i, KIND], solids[i, RADIUS]
    along = -dot(o, ray)
    inside = reach(kind, radius) ** 2 - dot(o, o) + along * along
    if inside <= 0:
        return FAR
    if kind == SPHERE:
        return along - math.sqrt(inside) if along > 0 else FAR
    o, d = turn(o, solids[i, COS], -solids[i, SIN]), turn(ray, solids[i, COS], -solids[i, SIN])
    enter, leave = _slab(o[2], d[2], radius)
    if kind == CUBE:
        x, y = _slab(o[0], d[0], radius), _slab(o[1], d[1], radius)
        enter, leave = max(enter, x[0], y[0]), min(leave, x[1], y[1])
    else:
        a, b = d[0] ** 2 + d[1] ** 2 + 1e-12, o[0] * d[0] + o[1] * d[1]
        square = b * b - a * (o[0] ** 2 + o[1] ** 2 - radius * radius)
        if square <= 0:
            return FAR
        enter = max(enter, (-b - math.sqrt(square)) / a)
        leave = min(leave, (-b + math.sqrt(square)) / a)
    # The sharp solid is hit; march on in case that was on a corner which the bevel cuts off.
    t = max(enter, 0.0)
    for _ in range(24):
        if t >= leave:
            return FAR
        gap = prism_distance(kind, radius, add(o, d, t))
        if gap < 1e-3:
            break
        t += gap
    return t


@per_ray
def first_hit(solids: np.ndarray, among: int, origin: Vector, ray: Vector) -> tuple[int, float]:
    """The nearest solid in the bit mask `among` (or -1), and the distance to it."""
    nearest, distance = -1, FAR
    for i in range(len(solids)):
        if among >> i & 1:
            t = hit(solids, i, origin, ray)
            if t < distance:
                nearest, distance = i, t
    return nearest, distance
