"""Files as a sender has them, and the API calls that send them."""

import io
import zipfile

import numpy as np
from PIL import Image

from webapp.captures.models import Batch


def jpeg(seed, size=(64, 48)):
    """The same bytes for the same seed."""
    content = io.BytesIO()
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (6, 8), np.uint8)).resize(size).save(content, "JPEG")
    return content.getvalue()


def pictures(*names, seed=0):
    return {name: jpeg([seed, *name.encode()]) for name in names}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def post(client, path, files=None, listing=None, **fields):
    """Multipart, with folders in the files' names, which Django's test client would drop."""
    parts = [(f'name="{key}"', str(value).encode()) for key, value in fields.items()]
    parts += [(f'name="files"; filename="{name}"', data) for name, data in (files or {}).items()]
    if listing is not None:
        parts.append(('name="listing"; filename="listing.txt"', "\n".join(listing).encode()))
    head = "--EDGE\r\nContent-Disposition: form-data; {}\r\n\r\n"
    body = b"".join(
        head.format(name).encode() + (data.encode() if isinstance(data, str) else data) + b"\r\n"
        for name, data in parts
    )
    return client.generic(
        "POST", f"/api/v1/batches/{path}", body + b"--EDGE--\r\n", "multipart/form-data; boundary=EDGE"
    )


def upload(client, files=None, **fields):
    """Opens a batch; with files, that is the whole upload."""
    answer = post(client, "", files, **fields)
    assert answer.status_code == 201, answer.json()
    return Batch.objects.get(pk=answer.json()["id"])


def add(client, batch, files=None, **fields):
    answer = post(client, f"{batch.pk}/files/", files, **fields)
    assert answer.status_code == 200, answer.json()
    batch.refresh_from_db()
    return answer.json()


def by_name(batch, *fields):
    rows = batch.captures.values_list("name", *fields)
    return {name: values[0] if len(values) == 1 else tuple(values) for name, *values in rows}


def consist(batch):
    return [seat.car.number + "*" * seat.reversed for seat in batch.consist.all()]
