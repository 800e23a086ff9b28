"""A grey painter for cast and rolled metal under a wayside flash, which lights it from below."""

from collections.abc import Sequence

import cv2
import numpy as np

from inspection.scenes.outlines import Points, ring


class Relief:
    """Parts are laid from back to front. Coordinates are multiplied by `scale` to give pixels."""

    def __init__(self, grey: np.ndarray, scale: float) -> None:
        self.grey, self.scale = grey, scale  # (h, w) float32

    def plate(
        self, outline: Points, tone: float, bevel: float = 2, shadow: float = 4, holes: Sequence[Points] = ()
    ) -> None:
        """A flat part with rounded edges. It casts a shadow `shadow` long on what lies behind it."""
        window, origin = self._window(outline, shadow + 3)
        mask = np.zeros(window.shape, np.uint8)
        for shape, value in ((outline, 255), *((hole, 0) for hole in holes)):
            cv2.fillPoly(mask, [self._pixels(shape, origin)], (value,), cv2.LINE_AA)
        self._lay(window, mask, tone, bevel, shadow, gloss=0.25)

    def rod(self, path: Points, width: float, tone: float, shadow: float = 4, gloss: float = 0.35) -> None:
        window, origin = self._window(path, shadow + width + 3)
        mask = np.zeros(window.shape, np.uint8)
        cv2.polylines(mask, [self._pixels(path, origin)], False, (255,), max(1, round(width * self.scale)), cv2.LINE_AA)
        self._lay(window, mask, tone, width / 2, shadow, gloss)

    def bolt(self, x: float, y: float, radius: float, tone: float, turn: float = 0) -> None:
        self.plate(ring((x, y), 1.35 * radius), tone * 0.95, 1, 1)
        self.plate(ring((x, y), radius, 6, turn), tone * 1.05, 2, 2)

    def _pixels(self, points: Points, origin: np.ndarray) -> np.ndarray:
        return np.rint(np.asarray(points) * self.scale - origin).astype(np.int32)

    def _window(self, points: Points, margin: float) -> tuple[np.ndarray, np.ndarray]:
        limits = np.array(self.grey.shape[::-1])
        low = np.clip((np.min(points, 0) - margin) * self.scale, 0, limits - 2).astype(int)
        high = np.clip((np.max(points, 0) + margin) * self.scale, low + 2, limits).astype(int)
        return self.grey[low[1] : high[1], low[0] : high[0]], low

    def _lay(
        self, window: np.ndarray, mask: np.ndarray, tone: float, bevel: float, shadow: float, gloss: float
    ) -> None:
        cover, reach = mask.astype(np.float32) / 255, bevel * self.scale
        if length := round(shadow * self.scale):
            cast = cv2.dilate(cover, np.ones((length + 1, 1), np.uint8), anchor=(0, 0))
            window *= 1 - 0.88 * cv2.blur(cast, (3, 3))
        inward = np.minimum(cv2.distanceTransform((mask > 127).astype(np.uint8), cv2.DIST_L2, 5) / reach, 1)
        height = cv2.GaussianBlur(reach * np.sqrt(1 - (1 - inward) ** 2), (0, 0), 0.8 + reach / 12)
        slope_x, slope_y = cv2.Sobel(height, -1, 1, 0, scale=1 / 8), cv2.Sobel(height, -1, 0, 1, scale=1 / 8)
        facing = ((1 - 0.35 * slope_y) / np.sqrt(1.1225 * (1 + slope_x**2 + slope_y**2))).clip(0, 1)
        window += cover * (tone * (0.22 + 0.8 * facing + gloss * facing**48) - window)
