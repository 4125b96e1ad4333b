"""Cases with pictures."""

import base64
import shutil
from pathlib import Path

import openpyxl
import pytest
from PIL import Image

from chatcheck import APIClient, ChatcheckError, Dataset, EvalCase, EvalRunner
from chatcheck.reference import running


@pytest.fixture
def folder():
    """Not the working folder, since names are read from the dataset's own."""
    (folder := Path("data/图片")).mkdir(parents=True)
    for name, colour in {"a.png": "red", "b, new.JPG": "blue", "c.webp": "green"}.items():
        Image.new("RGB", (40, 40), colour).save(folder / name)
    return folder.parent


def load(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return Dataset.load(folder / name)


def run(dataset):
    with running() as server, APIClient(api_base_url=server.url) as client:
        return EvalRunner().run(dataset, client)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.yaml", "- {input: Which, images: [图片/a.png, '图片/b, new.JPG'], reference: x}"),
        ("d.csv", 'input,image,reference\nWhich,"图片/a.png\n图片/b, new.JPG",x'),
        ("d.csv", '问题,图片,答案\nWhich,"图片\\a.png；图片\\b, new.JPG",x'),
        ("d.csv", '问题,图片1,图片2,图片3,答案\nWhich,图片/a.png,"""图片/b, new.JPG""",无,x'),
        ("d.csv", 'input,Images,reference\nWhich,"[""图片/a.png"", ""图片/b, new.JPG""]",x'),
    ],
)
def test_the_model_sees_each_picture_in_order(folder, name, text):
    dataset = load(folder, name, text)
    assert [case.output for case in run(dataset).cases] == ["Red, blue."]
    assert dataset.unused() == {}


def test_a_file_is_sent_as_it_is_under_its_true_type(folder):
    path = shutil.copy(folder / "图片/c.webp", "misnamed.png")
    [message] = EvalCase("a", "Which?", images=path).messages()
    url = f"data:image/webp;base64,{base64.b64encode(Path(path).read_bytes()).decode()}"
    assert message["content"] == [
        {"type": "image_url", "image_url": {"url": url}},
        {"type": "text", "text": "Which?"},
    ]


@pytest.mark.parametrize("url", ["https://example.com/a?size=1,2", "data:image/png;base64,AAAA"])
def test_a_url_is_passed_on(folder, url):
    [case] = load(folder, "d.csv", f'input,image_url\nWhich,"{url}"').cases
    assert case.messages()[0]["content"][0]["image_url"] == {"url": url}


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("gone.png", "row 2: there is no image"),
        ("secret.png", "is no PNG, JPEG, WEBP or GIF"),
        ("huge.png", "is over 20 MB"),
        ("图片/a.png; notes.txt", "'notes.txt' is not the name or URL of a picture"),
        ('"=DISPIMG(""ID_1"",1)"', "a pasted picture can't be read"),
    ],
)
def test_a_picture_that_cannot_be_sent_stops_the_run_before_it_asks(folder, cell, words):
    (folder / "secret.png").write_text("API_KEY=1")
    with (folder / "huge.png").open("wb") as file:
        file.truncate(21 * 2**20)
    dataset = load(folder, "d.csv", f"input,image,reference\nWhich,{cell},x")
    with pytest.raises(ChatcheckError, match=words):
        EvalRunner().run(dataset, pytest.fail)


def test_a_recorded_output_is_scored_without_its_picture(folder):
    dataset = load(folder, "d.csv", "input,image,reference,output\nWhich,gone.png,red,red")
    assert EvalRunner().run(dataset).pass_rate == 1


def test_another_kind_of_image_is_only_metadata(folder):
    dataset = load(folder, "d.csv", "input,image\nWhich,ubuntu:24.04")
    assert dataset.cases[0].messages() == [{"role": "user", "content": "Which"}]
    assert "not the name or URL of a picture" in dataset.unused()["image"]


def test_the_digest_follows_the_picture_and_not_its_folder(folder):
    before = load(folder, "d.csv", "input,image\nWhich,图片/a.png").identity()
    moved = Path(shutil.move(folder, "moved"))
    assert Dataset.load(moved / "d.csv").identity() == before
    Image.new("RGB", (40, 40), "blue").save(moved / "图片/a.png")
    assert Dataset.load(moved / "d.csv").identity() != before


def test_pictures_pasted_into_a_workbook_are_named_as_not_used(folder):
    workbook = openpyxl.Workbook()
    for row in (["问题", "图片"], ["Which"]):
        workbook.active.append(row)
    workbook.active.add_image(openpyxl.drawing.image.Image(folder / "图片/a.png"), "B2")
    workbook.save("d.xlsx")
    assert list(Dataset.load("d.xlsx").unused()) == ["pictures pasted into the workbook"]
