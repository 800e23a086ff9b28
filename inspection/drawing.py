"""Findings drawn on their picture."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inspection.findings import Prediction, Threshold
from inspection.frames import Frame

_ALARM, _BELOW, _HARMLESS, _NOT_INSPECTED = "#ff4136", "#ffdc00", "#2ecc40", "#d8b4fe"


def annotated(frame: Frame, prediction: Prediction, threshold: Threshold) -> Image.Image:
    pixels = frame.pixels
    if prediction.heat is not None and threshold.value > 0:
        heat = cv2.resize(prediction.heat, pixels.shape[1::-1]) / threshold.value
        glow = (0.4 * np.clip((heat - 0.7) / 0.4, 0, 1)).astype(np.float32)
        pixels = cv2.blendLinear(np.full_like(pixels, (255, 90, 0)), pixels, glow, 1 - glow)
    picture = Image.fromarray(pixels)
    pen, scale = ImageDraw.Draw(picture), picture.width / frame.size[0]
    height = max(12, min(picture.size) // 45)
    font = ImageFont.load_default(height)

    def caption(text: str, x: float, y: float, colour: str) -> None:
        x = max(0, min(x, picture.width - font.getlength(text)))
        pen.text((x, max(0, y)), text, colour, font, stroke_width=2, stroke_fill="black")

    for finding in reversed(prediction.findings):
        alarm = threshold.alarms(finding)
        colour = _ALARM if alarm else _BELOW if finding.fault else _HARMLESS
        box = [scale * value for value in finding.box]
        pen.rectangle(box, outline=colour, width=max(1, height // (6 if alarm else 16)))
        if len(finding.outline) >= 3:
            pen.polygon([(scale * x, scale * y) for x, y in finding.outline], outline=colour)
        text = f"{'ALARM ' if alarm else ''}{finding.label} {finding.score:.2f}" if finding.fault else finding.label
        caption(text, box[0], box[1] - 1.3 * height, colour)
    if prediction.reason:
        caption(f"NOT INSPECTED: {prediction.reason.replace('_', ' ')}", height, height, _NOT_INSPECTED)
    return picture
