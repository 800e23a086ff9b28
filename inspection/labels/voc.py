"""Pascal VOC, as LabelImg writes it: one XML file a picture."""

from xml.etree.ElementTree import Element

from inspection.geometry import bounds
from inspection.labels.annotations import Annotation, BadLabel, class_name, number
from inspection.samples import Region


def is_voc(root: Element) -> bool:
    return root.tag.rpartition("}")[2] == "annotation"


def read_voc(root: Element) -> Annotation:
    if not is_voc(root):
        raise BadLabel(f"it is not Pascal VOC: it starts with <{root.tag}>, not <annotation>")
    width, height = (
        number((root.findtext(f"{{*}}size/{{*}}{side}") or "").strip() or 0) for side in ("width", "height")
    )
    return Annotation(tuple(map(_region, root.findall("{*}object"))), (width, height))


def _region(element: Element) -> Region:
    label = class_name(element.findtext("{*}name"))
    edges = []
    for edge in ("xmin", "ymin", "xmax", "ymax"):
        text = element.findtext(f"{{*}}bndbox/{{*}}{edge}")
        if text is None:
            raise BadLabel(f"an object of {label!r} has no <bndbox> with <{edge}>")
        edges.append(number(text))
    return Region(label, bounds([(edges[0], edges[1]), (edges[2], edges[3])]))
