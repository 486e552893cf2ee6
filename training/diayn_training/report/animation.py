"""A looping picture of one rollout. It draws the collision shapes itself, and needs no OpenGL."""

import io
import itertools
from typing import Any

import mujoco
import numpy as np
from PIL import Image, ImageDraw

from diayn_serving.arrays import Floats
from diayn_training.simulation.anatomy import Anatomy
from diayn_training.simulation.physics import home_pose
from diayn_training.simulation.world import World

SECONDS, _FRAME_RATE = 4.0, 20
_SIZE, _OVERSAMPLING = (240, 180), 2
_PAPER, _GRID, _TRAIL = (250, 250, 247), (215, 215, 210), (225, 120, 40)
_NEAR, _FAR = np.array([70, 130, 190]), np.array([160, 190, 215])
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_FACES = [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)]
_BOX = mujoco.mjtGeom.mjGEOM_BOX.value
_ROUND = [mujoco.mjtGeom.mjGEOM_SPHERE.value, mujoco.mjtGeom.mjGEOM_CAPSULE.value]


class _RobotArtist:
    """An orthographic camera that follows a mobile base over a grid."""

    def __init__(self, world: World) -> None:
        self._model = model = world.model
        self._data = mujoco.MjData(model)
        anatomy = Anatomy(model)
        self._root, self._mobile = anatomy.root, world.robot.base != "fixed"
        self._geoms = np.flatnonzero(np.isin(model.geom_bodyid, anatomy.bodies))
        self._boxes = np.flatnonzero((model.geom_bodyid == 0) & (model.geom_type == _BOX))
        turn, tilt = np.radians((8, 10) if world.robot.base == "planar" else (25, 25))
        right = np.array([np.cos(turn), np.sin(turn), 0])
        away = np.array([-np.sin(turn) * np.cos(tilt), np.cos(turn) * np.cos(tilt), -np.sin(tilt)])
        self._camera = np.array([right, np.cross(away, right), away])
        self._place(home_pose(model, world.file))
        offsets = self._data.geom_xpos[self._geoms] - self._data.xpos[self._root]
        spans = np.linalg.norm(offsets, axis=1) + model.geom_rbound[self._geoms]
        self._radius = float(spans.max(initial=0.05))
        top = float((self._data.geom_xpos[self._geoms, 2]).max(initial=self._radius))
        self._height = (
            0.6 * top if self._mobile else self._data.xpos[self._root, 2] + 0.35 * self._radius
        )
        self._pixels = _SIZE[1] * _OVERSAMPLING / ((2.0 if self._mobile else 1.7) * self._radius)
        self._spacing = float(2 ** np.round(np.log2(self._radius / 2)))

    def _place(self, pose: Floats) -> None:
        self._data.qpos[:] = pose
        mujoco.mj_kinematics(self._model, self._data)
        self._focus = self._data.xpos[self._root].copy()

    def _project(self, points: Floats) -> Floats:
        """(..., 3) in the world to x and y in pixels, and depth."""
        focus = np.array([*self._focus[:2], self._height])
        centre = np.array([*_SIZE, 0]) * _OVERSAMPLING / 2
        return (points - focus) @ self._camera.T * self._pixels + centre

    def draw(self, canvas: Any, pose: Floats) -> None:
        self._place(pose)
        lines = np.arange(-8, 9) * self._spacing
        origin = np.append(np.round(self._focus[:2] / self._spacing) * self._spacing, 0)
        ends = np.array([[(at, lines[0], 0), (at, lines[-1], 0)] for at in lines])
        for line in self._project(np.concatenate([ends, ends[..., [1, 0, 2]]]) + origin):
            canvas.line(line[:, :2].ravel().tolist(), _GRID, _OVERSAMPLING)

        model = self._model
        away = np.linalg.norm(self._data.geom_xpos[self._boxes] - self._focus, axis=1)
        # A box that is larger than the view is a floor or a wall, and would hide the robot.
        small = model.geom_rbound[self._boxes] < 2 * self._radius
        geoms = np.concatenate([self._geoms, self._boxes[small & (away < 4 * self._radius)]])
        frames, centres = self._data.geom_xmat[geoms].reshape(-1, 3, 3), self._data.geom_xpos[geoms]
        boxes = model.geom_aabb[geoms, None, :3] + model.geom_aabb[geoms, None, 3:] * _CORNERS
        corners = self._project(centres[:, None] + boxes @ frames.transpose(0, 2, 1))
        half = (
            frames[:, :, 2]
            * model.geom_size[geoms, 1:2]
            * (model.geom_type[geoms, None] == _ROUND[1])
        )
        axes = self._project(np.stack([centres - half, centres + half], 1))
        depths = corners[..., 2].mean(1)
        haze = np.clip(0.5 + depths / (self._pixels * self._radius), 0, 1)
        for index in np.argsort(-depths):
            colour = _NEAR + haze[index] * (_FAR - _NEAR)
            if model.geom_type[geoms[index]] in _ROUND:
                radius = model.geom_size[geoms[index], 0] * self._pixels
                _capsule(canvas, axes[index], radius + 2, 0.6 * colour)
                _capsule(canvas, axes[index], radius, colour)
            else:
                _box(canvas, corners[index], colour)


def _capsule(canvas: Any, ends: Floats, radius: float, colour: Floats) -> None:
    fill = tuple(colour.astype(int).tolist())
    canvas.line(ends[:, :2].ravel().tolist(), fill, round(2 * radius))
    for x, y, _ in ends.tolist():
        canvas.ellipse((x - radius, y - radius, x + radius, y + radius), fill)


def _box(canvas: Any, corners: Floats, colour: Floats) -> None:
    faces = corners[np.array(_FACES)]
    depths = faces[..., 2].mean(1).reshape(3, 2)
    for axis, shade in enumerate((0.8, 0.9, 1.0)):
        face = faces[2 * axis + int(depths[axis].argmin())]
        fill, outline = (tuple((share * colour).astype(int).tolist()) for share in (shade, 0.6))
        canvas.polygon(face[:, :2].ravel().tolist(), fill, outline)


class Animator:
    """Draws the robot or, for a Gymnasium environment, the path of what is tracked."""

    def __init__(self, world: World, visited: Floats) -> None:
        """`visited` is (N, d) tracked positions, which set the scale of a path."""
        self._artist = _RobotArtist(world) if world.model else None
        self._stride = max(1, round(world.robot.rate_hz / _FRAME_RATE))
        self._frame_ms = round(1000 * self._stride * world.robot.period_s)
        self._steps = round(SECONDS * world.robot.rate_hz)
        self._low, self._span = visited.min(0), np.ptp(visited, axis=0) + 1e-9

    def frames(self, poses: Floats, positions: Floats) -> list[Image.Image]:
        """From one rollout's (T, ...) poses and tracked positions."""
        size = (_SIZE[0] * _OVERSAMPLING, _SIZE[1] * _OVERSAMPLING)
        shares = np.column_stack([(positions - self._low) / self._span, np.full(len(poses), 0.5)])
        path = (0.1 + 0.8 * np.abs(shares[:, :2] - [0, 1])) * size
        frames = []
        for step in range(0, min(len(poses), self._steps), self._stride):
            image = Image.new("RGB", size, _PAPER)
            canvas = ImageDraw.Draw(image)
            if self._artist:
                self._artist.draw(canvas, poses[step])
            else:
                canvas.line(path[: step + 1].ravel().tolist(), _TRAIL, 3)
                canvas.circle(path[step].tolist(), 8, _TRAIL)
            frames.append(image.reduce(_OVERSAMPLING))
        return frames

    def encode(self, frames: list[Image.Image]) -> bytes:
        """As an animated WebP."""
        content = io.BytesIO()
        frames[0].save(
            content,
            "WEBP",
            save_all=True,
            append_images=frames[1:],
            duration=self._frame_ms,
            quality=55,
            method=0,
            kmin=1,
            kmax=1,
        )
        return content.getvalue()
