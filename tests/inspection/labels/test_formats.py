import base64
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inspection.errors import InputError
from inspection.labels.coco import coco_document, read_coco, write_coco
from inspection.labels.masks import class_map, filled, trace
from inspection.samples import Region

BOX = (20, 10, 60, 50)
VOC = """<annotation><size><width>200</width><height>100</height></size>
<object><name>ds</name><bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60.0</xmax><ymax> 50 </ymax></bndbox></object>
</annotation>"""
YOLO = "1 0.2 0.3 0.2 0.4\n"


def coco(name="a.jpg", **entry):
    return {
        "images": [{"id": 7, "file_name": name, "width": 200, "height": 100}],
        "categories": [{"id": 0, "name": "unused"}, {"id": 3, "name": "ds"}],
        "annotations": [{"image_id": 7, "category_id": 3, "bbox": [20, 10, 40, 40]} | entry],
    }


def mask(value, dtype=np.uint8, other=None):
    pixels = np.zeros((100, 200, *np.shape(value)), dtype)
    pixels[10:50, 20:60] = value
    if other is not None:
        pixels[60:70, 100:150] = other
    return pixels


LABELME = {"shapes": [{"label": "ds", "points": [[60, 50], [20, 10]], "shape_type": "rectangle"}]}
LAYOUTS = {
    "labelme": ("a.jpg", {"a.json": LABELME}),
    "labelme from Notepad": ("a.JPG", {"A.json": json.dumps(LABELME).encode("utf-16")}),
    "labelme in a folder of its own": ("photos/a.jpg", {"marked up/a.json": LABELME}),
    "labelme naming its picture": ("a.jpg", {"old name.json": LABELME | {"imagePath": "..\\set\\a.jpg"}}),
    "labelme of a larger original": (
        "a.jpg",
        {
            "a.jpg.json": {
                "shapes": [{"label": "ds", "points": [[40, 20], [120, 20], [120, 100]]}],
                "imageWidth": 400,
                "imageHeight": 200,
            }
        },
    ),
    "labelimg": ("a.jpg", {"a.xml": VOC}),
    "labelimg with no size": ("a.jpg", {"a.xml": VOC.replace("200", "0").replace("100", "0")}),
    "voc": ("JPEGImages/a.jpg", {"Annotations/a.xml": "\ufeff" + VOC}),
    "yolo": ("images/a.jpg", {"labels/a.txt": YOLO, "data.yaml": "names: [zc, ds]"}),
    "ultralytics": ("images/train/a.jpg", {"labels/train/a.txt": YOLO, "x.yaml": "names:\n  0: no\n  1: ds\n"}),
    "yolo from Windows": ("a.jpg", {"a.txt": "\ufeff1\t0.2 0.3 0.2 0.4 \r\n\r\n", "classes.txt": "\ufeffzc\r\nds\r\n"}),
    "yolo outline": ("obj_train_data/a.jpg", {"obj_train_data/a.txt": "1 .1 .1 .3 .1 .3 .5", "obj.names": "zc\nds"}),
    "coco": ("a.jpg", {"_annotations.coco.json": coco()}),
    "coco from Windows": ("images/a.jpg", {"annotations/instances_default.json": coco("D:\\work\\a.jpg")}),
    "coco outline": ("a.jpg", {"x.json": coco(segmentation=[[20, 10, 60, 10, 60, 50]])}),
    "coco run lengths": (
        "a.jpg",
        {"x.json": coco(bbox=[], segmentation={"size": [100, 200], "counts": [2010, *[40, 60] * 39, 40, 14050]})},
    ),
    "mask with names": ("images/a.jpg", {"masks/a.png": mask(2), "classes.txt": "background\nzc\nds"}),
    "roboflow mask": ("a.jpg", {"a_mask.png": mask(1), "_classes.csv": "Pixel Value, Class\n0, background\n1, ds"}),
    "cvat mask": (
        "JPEGImages/a.jpg",
        {"SegmentationClass/a.png": mask((250, 50, 83)), "labelmap.txt": "# x\nbackground:0,0,0::\nds:250,50,83::"},
    ),
}


@pytest.mark.parametrize(("picture", "files"), LAYOUTS.values(), ids=LAYOUTS)
def test_every_format_gives_the_same_region(folder, picture, files):
    folder.pictures(picture)
    for name, content in (files | {"__MACOSX/._a.json": b"\0", "._a.jpg": b"\0", "notes.txt": "Taken in May"}).items():
        folder.write(name, content)
    assert folder.boxes() == {picture: [("missing", BOX)]}


BAD = {
    "cut short": ("a.json", '{"shapes": [', "not valid JSON"),
    "empty": ("a.json", "", "it is empty"),
    "in GBK": ("a.json", '{"shapes": [{"label": "丢失"}]}'.encode("gbk"), "save it as UTF-8"),
    "no points": ("a.json", {"shapes": [{"label": "x"}]}, "no 'points'"),
    "no name": ("a.json", {"shapes": [{"label": " ", "points": [[1, 1], [2, 2], [1, 2]]}]}, "no class name"),
    "control code": ("a.json", {"shapes": [{"label": "x\0", "points": [[1, 1], [2, 2], [1, 2]]}]}, "control code"),
    "not a number": ("a.json", '{"shapes": [{"label": "x", "points": [[NaN, 1]]}]}', "not a number"),
    "null shapes": ("a.json", {"shapes": None}, "wrong form"),
    "another picture's": ("a.json", LABELME | {"imageWidth": 100, "imageHeight": 200}, "labels a 100x200 picture"),
    "off the picture": ("a.xml", VOC.replace(">20<", ">300<").replace("60.0", "400"), "lies outside"),
    "flat": ("a.xml", VOC.replace("60.0", "20"), "has no area"),
    "broken xml": ("a.xml", VOC[:50], "not valid XML"),
    "no box": ("a.xml", VOC.replace("bndbox", "polygon"), "no <bndbox>"),
    "pixels": ("a.txt", "\n0 40 30 40 40", "line 2: coordinates must be shares"),
    "decimal commas": ("a.txt", "0 0,2 0,3 0,2 0,4", "'0,2' is not a number"),
    "unnamed class": ("a.txt", "5 .2 .3 .2 .4", "class 5 is not one of the 2"),
    "unlisted category": ("x.json", coco(category_id=9), "category 9"),
    "another tool's": ("via.json", {"a.jpg1": {"regions": []}}, "export one of those"),
    "renamed picture": ("b.json", LABELME, "its picture, b, is not there"),
    "broken mask": ("masks/a.png", b"not a picture", "cannot identify"),
    "mask without a name for 0": ("masks/a.png", mask(1), "what value 0 is"),
}


@pytest.mark.parametrize(("name", "content", "cause"), BAD.values(), ids=BAD)
def test_a_bad_label_file_is_named_with_the_cause(folder, name, content, cause):
    folder.pictures("a.jpg")
    folder.write("classes.txt", "zc\nds")
    folder.write(name, content)
    with pytest.raises(InputError) as error:
        folder.read("bogie")
    assert str(error.value).startswith(f"{folder.root / name}: ")
    assert cause in str(error.value)


def test_all_bad_files_are_named_at_once(folder):
    folder.pictures("a.jpg", "b.jpg")
    folder.write("a.json", "{")
    folder.write("b.txt", YOLO)
    with pytest.raises(InputError, match=r"a\.json.*\n.*b\.txt.*class names are unknown"):
        folder.read()


def test_labels_are_in_the_upright_picture(folder):
    turned = Image.Exif()
    turned[0x0112] = 6
    folder.pictures("a.jpg", size=(100, 200), exif=turned)
    folder.write("a.txt", YOLO)
    folder.write("classes.txt", "zc\nds")
    assert folder.boxes() == {"a.jpg": [("missing", BOX)]}


def test_labelme_shapes_all_become_regions(folder):
    painted = io.BytesIO()
    Image.new("L", (10, 5), 1).save(painted, "PNG")
    folder.pictures("a.jpg")
    folder.labelme(
        "a.json",
        {"shape_type": "circle", "points": [[50, 50], [60, 50]]},
        {"shape_type": "line", "points": [[10, 90], [40, 90]]},
        {"shape_type": "point", "points": [[100, 20]]},
        {"shape_type": "mask", "points": [[150, 10], [159, 14]], "mask": base64.b64encode(painted.getvalue()).decode()},
        {"group_id": 1},
        {"group_id": 1, "points": [[70, 10], [250, 20]]},
        "_background_",
    )
    boxes = [(40, 40, 60, 60), (10, 88, 40, 92), (98, 18, 102, 22), (150, 10, 160, 15), (20, 10, 200, 50)]
    assert folder.boxes() == {"a.jpg": [("pit", box) for box in boxes]}


def test_packed_run_lengths_are_read():
    # Counts 5, 2, 2, 2, 5 down the columns of a 4x4 mask; the fourth and fifth are stored as 2 - 2 and 5 - 2.
    (annotation,) = read_coco(coco(segmentation={"size": [4, 4], "counts": "52203"})).values()
    assert annotation.regions == (Region("ds", (1, 1, 3, 3)),)


@pytest.mark.parametrize(
    "pixels",
    [
        mask(255),
        mask(1),
        mask(True, bool),
        mask(65535, np.uint16),
        mask((255, 255, 255)),
        mask((128, 0, 0)),
        mask((0, 0, 0, 255)),
    ],
    ids=["255", "1", "one bit", "16 bits", "white", "red", "black on clear"],
)
def test_a_two_class_mask_means_damage_however_it_was_saved(folder, pixels):
    folder.pictures("images/a.jpg")
    folder.write("masks/a.png", pixels)
    dataset = folder.read("trough")
    assert dataset.labels == {"damaged": True}
    assert (class_map(dataset.samples[0], ["damaged"], (200, 100)) == mask(1)).all()


def test_a_mask_keeps_its_holes_and_its_classes(folder):
    pixels = mask(1, other=2)
    pixels[20:30, 30:40] = 0
    folder.pictures("images/a.jpg")
    folder.write("masks/a.png", pixels)
    dataset = folder.read("trough")
    assert (class_map(dataset.samples[0], list(dataset.labels), (200, 100)) == pixels).all()


def test_a_fault_is_drawn_over_the_cover_that_it_lies_on(folder):
    folder.pictures("a.jpg")
    folder.labelme("a.json", "damaged", {"label": "normal", "points": [[0, 0], [200, 100]]})
    assert (class_map(folder.read("trough").samples[0], ["normal", "damaged"], (200, 100)) == 1 + mask(1)).all()


@settings(max_examples=40)
@given(st.integers(0, 10), st.integers(0, 10), st.integers(1, 10), st.integers(1, 10))
def test_a_traced_rectangle_fills_the_same_pixels(x, y, width, height):
    layer = np.zeros((20, 20), bool)
    layer[y : y + height, x : x + width] = True
    (outline,) = trace(layer)
    assert (filled(np.array(outline), layer.shape) == layer).all()


@settings(max_examples=40)
@given(st.lists(st.tuples(st.text("ab=é ", min_size=1).filter(str.strip), st.integers(0, 90), st.integers(1, 9))))
def test_exported_regions_read_back_the_same(entries):
    regions = tuple(Region(label, (x, x, x + side, x + side)) for label, x, side in entries)
    document = json.loads(json.dumps(coco_document([("a.jpg", (100, 100), regions)])))
    assert read_coco(document)["a.jpg"].regions == regions


def test_an_export_leaves_out_unlabelled_pictures(folder):
    folder.pictures("a.jpg", "b.jpg", "c.jpg")
    folder.labelme("a.json", {"shape_type": "polygon", "points": [[20, 10], [60, 10], [60, 50]]})
    folder.labelme("b.json")
    before = folder.read()
    write_coco(before, folder.root / "all.json")
    for name in ("a.json", "b.json"):
        (folder.root / name).unlink()
    assert folder.read() == before
    assert [sample.labelled for sample in before.samples] == [True, True, False]
    assert json.loads((folder.root / "all.json").read_text())["annotations"][0]["area"] == 800
