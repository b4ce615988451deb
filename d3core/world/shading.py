"""The light that leaves a point of the floor or of an object.

CLEVR is path traced. Here each effect has a closed form, so one ray a pixel gives a clean image.
"""

import math
from typing import NamedTuple

import numpy as np

from d3core.world.attributes import SPHERE
from d3core.world.geometry import (
    BLUE,
    COS,
    GREEN,
    KIND,
    METAL,
    RADIUS,
    RED,
    SIN,
    Vector,
    add,
    cross,
    dot,
    first_hit,
    from_centre,
    normal_at,
    per_ray,
    prism_distance,
    product,
    reach,
    scale,
    turn,
    unit,
)

LAMPS = np.array([(6.447, -2.905, 4.258), (-4.671, -4.014, 3.011), (-1.169, 2.646, 5.816)])
LAMP_JITTER = 1.0
_SUN = (0.4007, -0.2278, 0.8874)  # towards the fixed overhead light
_UP, _WHITE, _BLACK = (0.0, 0.0, 1.0), (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)


class Look(NamedTuple):
    """The constants of lights and materials; all are positive.

    The defaults are the output of `d3 fit-look` on the even-numbered images of our CLEVR sample.
    """

    key: float = 6.52  # lamp powers
    fill: float = 1.22
    back: float = 2.66
    key_green: float = 0.923  # tints, relative to red
    key_blue: float = 0.794
    fill_green: float = 1.08
    fill_blue: float = 1.37
    key_radius: float = 0.404
    fill_radius: float = 0.331
    back_radius: float = 0.736
    sun: float = 0.128
    sun_angle: float = 0.16
    sky: float = 0.0187  # light from all around
    bounce: float = 0.661  # how much of the floor's light reaches objects
    occlusion: float = 0.218  # darkening near other objects
    bleed: float = 0.193  # their colour on the floor
    rubber: float = 1.11
    rubber_gloss: float = 0.0423
    rubber_roughness: float = 0.363
    rubber_sheen: float = 0.155
    rubber_haze: float = 0.000437
    mirror: float = 0.814
    metal_blur: float = 0.0762
    metal_sky: float = 0.00161
    glint: float = 1.49
    glint_roughness: float = 0.00813
    gloss: float = 0.602
    gloss_around: float = 0.174  # the metal is brushed in circles about the vertical
    gloss_across: float = 0.361
    metal_sun: float = 0.881
    backdrop: float = 0.119
    backdrop_height: float = 0.628
    backdrop_softness: float = 0.315


class Stage(NamedTuple):
    """One scene, ready to shade."""

    solids: np.ndarray
    lamps: np.ndarray
    look: Look


@per_ray
def _smoothstep(x: float) -> float:
    x = min(max(x, 0.0), 1.0)
    return x * x * (3 - 2 * x)


@per_ray
def _clearance(kind: float, radius: float, o: Vector, d: Vector, near: float, far: float) -> float:
    """The least angle by which a ray misses a prism (negative if it hits), by golden section."""
    a, b = far - 0.618 * (far - near), near + 0.618 * (far - near)
    at_a = prism_distance(kind, radius, add(o, d, a)) / a
    at_b = prism_distance(kind, radius, add(o, d, b)) / b
    for _ in range(6):
        if at_a < at_b:
            far, b, at_b = b, a, at_a
            a = far - 0.618 * (far - near)
            at_a = prism_distance(kind, radius, add(o, d, a)) / a
        else:
            near, a, at_a = a, b, at_b
            b = near + 0.618 * (far - near)
            at_b = prism_distance(kind, radius, add(o, d, b)) / b
    return min(at_a, at_b)


@per_ray
def _unshadowed(solids: np.ndarray, among: int, point: Vector, ray: Vector, angle: float) -> float:
    """The share of a light of this angular radius that no solid in the mask `among` hides."""
    share = 1.0
    for i in range(len(solids)):
        if not among >> i & 1:
            continue
        o, kind, radius = from_centre(solids, i, point), solids[i, KIND], solids[i, RADIUS]
        along, bound = -dot(o, ray), reach(kind, radius)
        aside = dot(o, o) - along * along
        if along < radius - bound or aside > (bound + angle * (along + bound)) ** 2:
            continue
        if kind == SPHERE:
            miss = (math.sqrt(max(aside, 0.0)) - radius) / max(along, 1e-3)
        else:
            cos, sin = solids[i, COS], -solids[i, SIN]
            near, far = max(along - bound, 1e-3), along + bound
            miss = _clearance(kind, radius, turn(o, cos, sin), turn(ray, cos, sin), near, far)
        size = min(angle, radius / math.sqrt(dot(o, o)))
        share *= 1 - _smoothstep((angle - miss) / (2 * size)) * (size / angle) ** 2
    return share


@per_ray
def _lamp(stage: Stage, k: int, point: Vector) -> tuple[Vector, Vector, float]:
    """Direction, light and angular radius of lamp k, a panel that faces the origin."""
    look, where = stage.look, (stage.lamps[k, 0], stage.lamps[k, 1], stage.lamps[k, 2])
    offset = add(where, point, -1.0)
    inverse = 1 / math.sqrt(dot(offset, offset))
    ray = scale(offset, inverse)
    spread = max(dot(ray, unit(where)), 0.0) * inverse * inverse
    if k == 0:
        light, radius = scale((1.0, look.key_green, look.key_blue), look.key), look.key_radius
    elif k == 1:
        light, radius = scale((1.0, look.fill_green, look.fill_blue), look.fill), look.fill_radius
    else:
        light, radius = scale(_WHITE, look.back), look.back_radius
    return ray, scale(light, spread), radius * inverse


@per_ray
def _surroundings(
    solids: np.ndarray, among: int, point: Vector, normal: Vector
) -> tuple[float, Vector]:
    """How much of the view from a point the solids fill, and that share weighted by colour."""
    filled, tint = 0.0, _BLACK
    for i in range(len(solids)):
        if among >> i & 1:
            o = from_centre(solids, i, point)
            inverse = 1 / math.sqrt(dot(o, o))
            area = solids[i, RADIUS] ** 2 * (1.0 if solids[i, KIND] == SPHERE else 1.45)
            share = min(max(-dot(o, normal), 0.0) * area * inverse**3, 1.0)
            filled += share * (1 - filled)
            tint = add(tint, (solids[i, RED], solids[i, GREEN], solids[i, BLUE]), share)
    return filled, tint


@per_ray
def shade_floor(stage: Stage, among: int, point: Vector) -> Vector:
    """The floor at `point`, in the shadows of the solids in the mask `among`."""
    look, solids = stage.look, stage.solids
    sun = look.sun * _SUN[2] * _unshadowed(solids, among, point, _SUN, look.sun_angle)
    filled, tint = _surroundings(solids, among, point, _UP)
    light = scale(_WHITE, (sun + look.sky) * max(1 - look.occlusion * filled, 0.0))
    for k in range(3):
        ray, lamp, angle = _lamp(stage, k, point)
        light = add(light, lamp, ray[2] * _unshadowed(solids, among, point, ray, angle))
    return add(light, tint, look.bleed * (1 - filled))


@per_ray
def _highlight(
    normal: Vector, tangent: Vector, view: Vector, ray: Vector, around: float, across: float
) -> float:
    """An anisotropic GGX lobe, with Kelemen's visibility term."""
    half = unit(add(ray, view, 1.0))
    a, b = dot(half, tangent) / around, dot(half, cross(normal, tangent)) / across
    spread = a * a + b * b + dot(half, normal) ** 2
    return 1 / (4 * around * across * spread * spread * max(dot(half, view) ** 2, 0.1))


@per_ray
def _floor_glow(stage: Stage, among: int, point: Vector, normal: Vector) -> Vector:
    """The light that the nearby floor throws on a point."""
    away = 0.25 + 1.2 * point[2]
    floor = shade_floor(
        stage, among, (point[0] + away * normal[0], point[1] + away * normal[1], 0.0)
    )
    return scale(floor, min(0.6 + 1.5 * point[2], 1.0))


@per_ray
def _shade_surface(stage: Stage, i: int, point: Vector, normal: Vector, view: Vector) -> Vector:
    """Solid i without its mirror image."""
    look, solids, others = stage.look, stage.solids, ~(1 << i)
    metal, base = solids[i, METAL] > 0, (solids[i, RED], solids[i, GREEN], solids[i, BLUE])
    tangent = unit(cross(cross(normal, cross(_UP, from_centre(solids, i, point))), normal))
    direct, shine = _BLACK, _BLACK
    for k in range(3):
        ray, lamp, angle = _lamp(stage, k, point)
        lit = dot(ray, normal)
        if lit <= 0:
            continue
        lit *= _unshadowed(solids, others, point, ray, angle)
        direct = add(direct, lamp, lit)
        if metal:
            rough = look.glint_roughness + 0.25 * angle
            lobe = look.glint * _highlight(normal, tangent, view, ray, rough, rough)
            around, across = look.gloss_around, look.gloss_across
            lobe += look.gloss * _highlight(normal, tangent, view, ray, around, across)
        else:
            rough = look.rubber_roughness
            lobe = look.rubber_gloss * _highlight(normal, tangent, view, ray, rough, rough)
        shine = add(shine, lamp, lit * lobe)
    filled, _ = _surroundings(solids, others, point, normal)
    open_ = max(1 - look.occlusion * filled, 0.0)
    glow, facing = _floor_glow(stage, 0, point, normal), dot(view, normal)
    if metal:
        mirrored = add(scale(normal, 2 * facing), view, -1.0)
        shine = add(shine, glow, look.metal_blur * open_ * _smoothstep(0.5 - mirrored[2]))
        sun = look.metal_sun * look.sun * max(dot(mirrored, _SUN), 0.0) ** 4
        return product(base, add(shine, _WHITE, sun + look.metal_sky))
    wrap = 0.3 * look.sun_angle
    sun = look.sun * max(dot(normal, _SUN) + wrap, 0.0) / (1 + wrap)
    light = add(direct, _WHITE, (sun + look.sky) * open_)
    light = add(light, glow, look.bounce * open_ * 0.5 * (1 - normal[2]))
    white = look.rubber_haze + look.rubber_sheen * (1 - facing) ** 3
    return add(shine, product(light, add(scale(base, look.rubber), _WHITE, white)), 1.0)


@per_ray
def _backdrop(stage: Stage, among: int, point: Vector, ray: Vector) -> Vector:
    """What a ray sees if it misses every solid: the floor, its curve into a wall, or darkness."""
    look = stage.look
    behind = _smoothstep(0.5 - 0.75 * ray[0] + 0.66 * ray[1])
    wall = _smoothstep(
        0.5 + (look.backdrop_height * behind - ray[2]) / (2 * look.backdrop_softness)
    )
    if ray[2] > -0.02:
        return scale(_WHITE, look.backdrop * wall)
    floor = shade_floor(stage, among, add(point, ray, -point[2] / ray[2]))
    return scale(floor, wall)


@per_ray
def shade_solid(stage: Stage, i: int, point: Vector, ray: Vector) -> Vector:
    """Solid i where `ray` hits it. Metal mirrors the scene once; metal in that image, the room."""
    solids, colour, weight = stage.solids, _BLACK, _WHITE
    for bounce in range(2):
        normal = normal_at(solids, i, point)
        surface = _shade_surface(stage, i, point, normal, scale(ray, -1.0))
        colour = add(colour, product(weight, surface), 1.0)
        if solids[i, METAL] == 0:
            return colour
        base = (solids[i, RED], solids[i, GREEN], solids[i, BLUE])
        weight = scale(product(weight, base), stage.look.mirror)
        ray = add(ray, normal, -2 * dot(ray, normal))
        i, distance = first_hit(solids, ~(1 << i) if bounce == 0 else 0, point, ray)
        if i < 0:
            break
        point = add(point, ray, distance)
    return add(colour, product(weight, _backdrop(stage, -1, point, ray)), 1.0)
