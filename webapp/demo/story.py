"""The demo depot's trains, lines and planted faults. Everything that follows from them is really computed."""

from dataclasses import dataclass

TRAINS = ("M01", "M02", "M03")
CARS_A_TRAIN = 4
PANTOGRAPH_CAR = 2
PASS_DAYS = (21, 14, 7, 0)  # days ago; today's passes are left for the visitor to triage
BASELINE_DAY = 28
REVERSED_FROM = {"0203": 2}  # car -> the pass from which it faces the other way
SPOILT = {("0104", "bogie-bottom", 3): "dark", ("0302", "car-roof", 3): "cut", ("0204", "bogie-side-left", 1): "dark"}


@dataclass(frozen=True)
class CarFault:
    car: str
    view: str  # a camera's name, without the side
    label: str
    passes: range
    side: str = ""
    shot: int = 0


CAR_FAULTS = (
    CarFault("0101", "bogie-bottom", "foreign object", range(0, 1)),
    CarFault("0102", "bogie-side", "foreign object", range(3, 4), "left", 1),
    CarFault("0103", "car-side", "missing", range(1, 4), "right"),
    CarFault("0104", "car-roof", "foreign object", range(3, 4)),
    CarFault("0201", "bogie-side", "foreign object", range(1, 2), "right"),
    CarFault("0202", "pantograph", "arcing", range(2, 3)),
    CarFault("0203", "car-side", "displaced", range(1, 4), "left"),
    CarFault("0204", "bogie-bottom", "foreign object", range(3, 4), shot=1),
    CarFault("0301", "car-roof", "missing", range(0, 2)),
    CarFault("0302", "bogie-side", "foreign object", range(2, 4), "left"),
    CarFault("0303", "bogie-bottom", "foreign object", range(1, 2)),
    CarFault("0303", "car-side", "other", range(3, 4), "left"),
    CarFault("0304", "bogie-side", "foreign object", range(3, 4), "right", 1),
)

RUN_DAYS = (18, 1)
RUN_METRES = 36


@dataclass(frozen=True)
class DemoLine:
    name: str
    stretch: tuple[float, float]
    ground: str  # a view of the fastener scenes
    sections: tuple[tuple[str, str, float, float], ...]  # name, kind, start and end
    run_from: float
    fasteners: dict[int, tuple[str, range]]  # picture number -> its fault, and on which runs
    covers: dict[int, tuple[str, range]]
    arcs: tuple[list[tuple[float, float]], ...]  # for each run, in seconds


LINES = (
    DemoLine(
        "Harbour line",
        (900, 1140),
        "ballast",
        (("Depot", "station", 900, 940), ("River bridge", "bridge", 990, 1050), ("Harbour", "station", 1100, 1140)),
        982,
        {
            6: ("missing", range(0, 1)),
            12: ("broken", range(0, 2)),
            19: ("missing", range(1, 2)),
            20: ("displaced", range(1, 2)),
            27: ("foreign object", range(1, 2)),
        },
        {5: ("damaged", range(0, 2)), 11: ("missing", range(1, 2))},
        ([(1.2, 1.5)], [(2.4, 2.8)]),
    ),
    DemoLine(
        "Ring line",
        (3880, 4120),
        "slab",
        (("Market", "station", 3880, 3930), ("East tunnel", "tunnel", 3950, 4060), ("Park", "station", 4080, 4120)),
        3982,
        {9: ("displaced", range(0, 2)), 16: ("foreign object", range(0, 1)), 24: ("broken", range(1, 2))},
        {4: ("missing", range(0, 1)), 12: ("damaged", range(1, 2))},
        ([], [(0.8, 0.84)]),
    ),
)


def car_numbers(train: str) -> list[str]:
    return [f"{train[1:]}{position:02}" for position in range(1, CARS_A_TRAIN + 1)]
