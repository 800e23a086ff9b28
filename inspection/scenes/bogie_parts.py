"""The drawings of a three-piece freight bogie, from the side and from below, on a 700 x 512 sheet."""

import numpy as np

from inspection.scenes.outlines import Points, rectangle, ring, rounded
from inspection.scenes.relief import Relief

SHEET = (700, 512)


def _both(points: Points) -> list[np.ndarray]:
    """On the left, and mirrored on the right."""
    left = np.asarray(points, float)
    return [left, left * (-1, 1) + (SHEET[0], 0)]


def _symmetric(left_half: Points) -> np.ndarray:
    left, right = _both(left_half)
    return np.concatenate([left, right[::-1]])


def side(sheet: Relief, rng: np.random.Generator) -> None:
    # A line-scan camera draws what stands still, such as the rail, as level streaks.
    levels = np.interp(
        np.arange(sheet.grey.shape[0]) / sheet.scale,
        [0, 140, 165, 170, 230, 400, 440, 446, 462, 465, 467, 469, 500, 503, 512],
        [58, 50, 30, 58, 46, 36, 66, 10, 8, 40, 150, 48, 40, 14, 22],
    )
    sheet.grey[:] = (levels * rng.normal(1, 0.04, len(levels)))[:, None]
    for y in (168, 196, 222):
        sheet.rod([(-20, y + rng.uniform(-4, 4)), (720, y + rng.uniform(-4, 4))], 9, 52, 3)
    for wheel, rim in zip(_both(ring((-112, 322), 204, 96)), _both(ring((-112, 322), 188, 96)[6:20]), strict=True):
        sheet.plate(wheel, 48, 8, 3)
        sheet.rod(rim, 15, 240, 0)
    for block in _both([(18, 140), (44, 190), (92, 240)]):
        sheet.rod(block, 15, 44, 7)
    sheet.plate(rectangle(-20, -20, 720, 46), 88, 2, 0)
    sheet.plate(rectangle(222, -20, 478, 46), 70, 3, 0)
    sheet.plate(rectangle(190, 70, 510, 345), 16, 2, 0)
    _springs(sheet, rng)
    _side_frame(sheet, rng)


def _springs(sheet: Relief, rng: np.random.Generator) -> None:
    sag = rng.uniform(0, 10)
    for x, half, top, tone in ((262, 30, 196, 70), (438, 30, 196, 70), (309, 35, 168, 98), (391, 35, 168, 98)):
        pitch = (322 - top - sag) / 5.4
        sheet.rod([(x, top + 20), (x, 322)], half, 48, 0)
        across = np.linspace(-1, 1, 15)
        for y in top + sag + rng.uniform(0, 7) + pitch * np.arange(6):
            coil = np.stack([x + (half - 5) * across, y + 5 * across - 10 * np.sqrt(1 - across**2) + 12], 1)
            sheet.rod(coil, pitch * 0.8, tone * rng.uniform(0.95, 1.05), 3, 0.2)
    sheet.plate(_symmetric([(226, 84 + sag), (226, 188), (262, 190), (278, 166 + sag), (340, 164 + sag)]), 76, 5, 5)
    lip = _symmetric([(244, 100), (244, 152), (268, 152), (306, 134), (345, 132)]) + np.array([0, sag])
    sheet.plate(rounded(lip + np.array([0, 9]), 8), 10, 1, 0)
    sheet.plate(rounded(lip, 8), 68, 3, 8)
    sheet.rod([(350, 108 + sag), (350, 138 + sag)], 7, 84, 2)


def _side_frame(sheet: Relief, rng: np.random.Generator) -> None:
    window = rounded([(4, 124), (178, 112), (180, 226), (128, 262), (72, 232)], 42)
    pocket = rounded(_symmetric([(218, 80), (218, 128), (232, 134), (232, 262), (206, 280), (212, 330)]), 9)
    body = _symmetric([(-30, 52), (222, 50), (226, 44), (350, 44)])[:4]
    lower = [(-30, 262), (40, 300), (110, 400), (170, 426), (350, 426)]
    outline = np.concatenate([_symmetric(body), _symmetric(lower)[::-1]])
    sheet.plate(rounded(outline, 12), 82, 9, 9, holes=[*_both(window), pocket])
    for rim, edge in zip(_both(window), _both([(64, 262), (112, 286), (168, 318)]), strict=True):
        sheet.rod([*rim, rim[0]], 7, 84, 0, 0.15)
        sheet.rod(edge, 4, 80, 3)
    for rib in _both([(30, 236), (150, 330), (236, 362), (350, 364)]):
        sheet.rod(rib, 17, 88, 0, 0.2)
    sheet.plate(rounded(_symmetric([(276, 316), (262, 342), (350, 342)]), 4), 104, 3, 3)
    for rib in _both([(304, 350), (304, 404)]):
        sheet.rod(rib, 8, 90, 1)
    for hood in _both([(-20, 306), (78, 306), (156, 384), (164, 412), (136, 408), (66, 336), (-20, 336)]):
        sheet.plate(rounded(hood, 12), 92, 6, 4)
    for seat in _both([(26, 372), (52, 352), (96, 352), (134, 384), (136, 446), (26, 448)]):
        sheet.plate(rounded(seat, 9), 84, 6, 3)
    for x in (74, 626):
        sheet.plate(rectangle(x - 24, 378, x + 24, 426, 10), rng.uniform(95, 125), 2, 2)
        sheet.bolt(x, 402, 13, 88, rng.uniform(0, 1))
    for x in (338, 360):
        sheet.rod(ring((x, 62), 6)[[*range(24), 0]], 2, 84, 1)


def bottom(sheet: Relief, rng: np.random.Generator) -> None:
    sheet.grey[:] = 14
    for x in range(-30, 700, 92):
        sheet.plate(rectangle(x, -20, x + 88, 532), rng.uniform(66, 90), 2, 0)
    for y in (-14, 118, 330):
        sheet.plate(rectangle(-20, y, 720, y + (40 if y < 0 else 74)), 50, 5, 7)
    sheet.plate(rectangle(-20, 190, 720, 332), 30, 3, 0)
    sheet.plate(rectangle(20, 226, 580, 304, 16), 138, 9, 9)
    for x in (136, 512):
        sheet.plate(rectangle(x - 12, 184, x + 12, 228), 78, 3, 3)
    sheet.plate(rectangle(272, 132, 428, 400, 26), 54, 4, 5)
    for x in (298, 350, 402):
        for y in (152, 380):
            sheet.bolt(x, y, 9, 72, rng.uniform(0, 1))
    sheet.plate(rectangle(44, 236, 108, 296), 40, 2, 2)
    for y in (232, 300):
        sheet.plate(rectangle(38, y - 8, 114, y + 8), 150, 3, 3)
    for x in (54, 76, 98):
        sheet.rod([(x, 222), (x, 308)], 8, 110, 2)
        sheet.bolt(x, 222, 5, 160)
    lift = rng.uniform(-4, 4)
    sheet.rod([(-20, 88 + lift), (600, 88 + lift)], 22, 54, 7)
    sheet.plate(rectangle(18, 73 + lift, 52, 103 + lift, 5), 96, 5, 4)
    bend = rounded([(196, 700), (196, 440), (900, 440), (900, 700)], 34)[5:16]
    sheet.rod(bend, 9, 78, 9)
    sheet.rod([(470 + lift, -20), (470 + lift, 532)], 6, 84, 0)
    droop = rng.uniform(30, 46)
    for link, x in enumerate(range(-10, 190, 17)):
        hang = 468 + droop * (1 - ((x - 150) / 170) ** 2)
        if link % 2:
            sheet.rod([(x - 9, hang - 2), (x + 9, hang + 1)], 5, 52, 3)
        else:
            sheet.rod((ring((0, 0), 1)[[*range(24), 0]] * (11, 6)) + np.array([x, hang]), 4, 48, 3)
    sheet.rod([(632, -120), (632, 640)], 132, 66, 0, 0)
    rows, columns = (np.arange(length, dtype=np.float32) for length in sheet.grey.shape)
    glint = np.exp(-(((rows[:, None] / sheet.scale - 290) / 230) ** 2)) / (
        1 + ((columns / sheet.scale - 632) / 11) ** 2
    )
    sheet.grey += 230 * glint.astype(np.float32)
