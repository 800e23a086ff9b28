import shutil

import numpy as np
import pytest
from PIL import Image

from inspection.errors import InputError
from inspection.labels.classes import class_counts


def test_classes_keep_the_users_names_and_are_faults_unless_harmless(folder):
    folder.pictures("a.jpg")
    names = [
        "zc",
        "DS",
        "dl",
        "wy",
        "yw",
        "Foreign_Object",
        "Good",
        "moving_part",
        "Pitting",
        "Pitting ",
        "pitting",
        "Weld",
    ]
    folder.labelme("a.json", *({"label": name, "points": [[x, 0], [x + 5, 5]]} for x, name in enumerate(names)))
    dataset = folder.read(normal=["weld"])
    assert [name for name, fault in dataset.labels.items() if not fault] == ["Weld", "good", "moving part", "normal"]
    faults = {name: count for name, count in class_counts(dataset).items() if dataset.labels[name]}
    assert faults == {"Pitting": 3, "broken": 1, "displaced": 1, "foreign object": 2, "missing": 1}


@pytest.mark.parametrize(
    ("task", "labelled"),
    [("bogie", True), ("exterior", True), ("pantograph", False), ("fastener", False), ("trough", False)],
)
def test_a_picture_without_a_label_file_is_normal_only_for_bogie_and_exterior(folder, task, labelled):
    folder.pictures("a.jpg")
    assert folder.read(task).samples[0].labelled is labelled


def test_mvtec_folders_give_classes_and_masks(folder):
    folder.pictures("train/good/0.png", "test/good/0.png", "test/bent/0.png", "test/cut/0.png")
    folder.write("ground_truth/bent/0_mask.png", np.pad(np.full((40, 40), 255, np.uint8), ((10, 50), (20, 140))))
    assert folder.boxes("bogie") == {"train/good/0.png": []}
    expected = {"test/bent/0.png": [("bent", (20, 10, 60, 50))], "test/cut/0.png": [], "test/good/0.png": []}
    assert folder.boxes("bogie", "test") == folder.boxes("bogie", "test", inside=["test"]) == expected
    dataset = folder.read("bogie", "test")
    assert [dataset.faulty(sample) for sample in dataset.samples] == [True, True, False]
    assert folder.read("bogie", "test", inside=["test/cut"]).labels == {"cut": True}


def test_folders_are_classes_only_beside_a_harmless_one_or_by_a_faults_name(folder):
    folder.pictures("a/car 1/0.jpg", "a/car 2/0.jpg", "a/Faulty/0.jpg", "b/ok/0.jpg", "b/scratched/0.jpg")
    assert [s.whole_label for s in folder.read("bogie", inside=["a"]).samples] == ["", "", "Faulty"]
    assert folder.read("bogie", normal=["ok"], inside=["b"]).labels == {"ok": False, "scratched": True}


@pytest.mark.parametrize(
    ("pictures", "train", "test"),
    [
        (["train/a", "valid/b", "test/c", "extras/d"], "ab", "c"),
        (["images/train/a", "images/val/b"], "a", "b"),
        (["a", "Test/b"], "a", "b"),
        (["train 1/a", "train2/b", "train/c"], "abc", "abc"),
    ],
)
def test_teaching_never_reads_the_test_split_and_evaluation_only_that(folder, pictures, train, test):
    folder.pictures(*(f"{name}.jpg" for name in pictures))
    for split, expected in (("train", train), ("test", test)):
        assert "".join(sorted(sample.path.stem for sample in folder.read(split=split).samples)) == expected


def test_a_bad_test_label_does_not_stop_teaching(folder):
    folder.pictures("train/a.jpg", "test/b.jpg")
    folder.write("test/b.json", "{")
    folder.write("test/annotations.json", "{")
    assert list(folder.boxes()) == ["train/a.jpg"]


def test_splits_may_be_lists_of_names_or_coco_files(folder):
    folder.pictures("voc/JPEGImages/a.jpg", "voc/JPEGImages/b.jpg", "coco/images/a.jpg", "coco/images/b.jpg")
    for name, side in (("a", "train"), ("b", "val")):
        folder.write(f"voc/ImageSets/Main/{side}.txt", f"{name}\n")
        listed = {"images": [{"id": 1, "file_name": f"{name}.jpg"}], "annotations": [], "categories": []}
        folder.write(f"coco/annotations/instances_{side}2017.json", listed)
    for split, name in (("train", "a"), ("test", "b")):
        assert [s.path.stem for s in folder.read(split=split, inside=["voc", "coco"]).samples] == [name, name]


@pytest.mark.parametrize(("side", "split"), [("train", "test"), ("test", "train")])
def test_a_set_without_the_wanted_split_is_refused_unless_its_folder_is_named(folder, side, split):
    folder.pictures(f"{side}/a.jpg")
    with pytest.raises(InputError, match=f"only a {side} split"):
        folder.read(split=split)
    assert len(folder.read(split=split, inside=[side]).samples) == 1


def test_naming_the_pictures_or_their_folder_still_finds_the_labels(folder):
    folder.pictures("train/images/a.jpg", "train/images/b.jpg", "loose/a.jpg", "loose/b.jpg", "loose/c.jpg")
    folder.write("train/labels/a.txt", "0 0.2 0.3 0.2 0.4")
    folder.write("data.yaml", "names: [pit]")
    folder.labelme("loose/a.json", "pit")
    folder.labelme("loose/b.json", "pit")
    pit = [("pit", (20, 10, 60, 50))]
    assert folder.boxes(inside=["train/images"]) == {"train/images/a.jpg": pit, "train/images/b.jpg": []}
    assert folder.boxes(inside=["loose/a.jpg", "loose/c.jpg"]) == {"loose/a.jpg": pit, "loose/c.jpg": []}


def test_a_label_is_not_given_to_a_namesake_in_another_place(folder):
    folder.pictures("x/1.jpg", "y/1.jpg", "y/2.jpg")
    folder.labelme("x/1.json", "pit")
    folder.labelme("x/2.json", "pit")
    assert [name for name, boxes in folder.boxes("exterior").items() if boxes] == ["x/1.jpg"]


def test_missing_and_empty_folders_are_named(folder):
    with pytest.raises(InputError, match="set does not exist"):
        folder.read()
    folder.write("notes.txt", "")
    with pytest.raises(InputError, match="set holds no pictures"):
        folder.read()


def groups(dataset):
    members = {}
    for sample in dataset.samples:
        members.setdefault(sample.group, []).append(sample.path.stem)
    return sorted(members.values())


def test_a_folder_is_a_place_whose_passes_are_in_name_order(folder):
    folder.pictures("a/pass10.jpg", "a/pass2.jpg", "b/pass1.jpg")
    assert groups(folder.read("exterior")) == [["pass1"], ["pass2", "pass10"]]


def test_folders_of_cars_are_groups_but_class_folders_are_not(folder):
    folder.pictures(*(f"cars/{car}/{car}{shot}.jpg" for car in "abc" for shot in "xy"))
    folder.pictures(*(f"classes/{name}/{name}{shot}.jpg" for name in ("zc", "ds", "dl") for shot in "xy"))
    assert groups(folder.read("bogie", inside=["cars"])) == [["ax", "ay"], ["bx", "by"], ["cx", "cy"]]
    assert len(groups(folder.read("bogie", inside=["classes"]))) == 6


def test_variants_and_copies_of_a_photo_share_a_group(folder):
    variants = ["p100_0", "p100_1", "p100c_0", "p100 - Copy", "p100_jpg.rf.0a1b2c"]
    folder.pictures(*(f"{name}.jpg" for name in variants), *(f"p{number}_0.jpg" for number in range(200, 215)))
    shutil.copy(folder.root / "p200_0.jpg", folder.root / "twin.jpg")
    Image.open(folder.root / "p201_0.jpg").resize((400, 200)).save(folder.root / "enlarged.png")
    joined = [sorted(group) for group in groups(folder.read()) if len(group) > 1]
    assert joined == [["enlarged", "p201_0"], sorted(variants), ["p200_0", "twin"]]


def test_numbered_frames_are_not_variants_of_one_photo(folder):
    folder.pictures(*(f"frame_{number}.jpg" for number in range(12)))
    assert len(groups(folder.read())) == 12
