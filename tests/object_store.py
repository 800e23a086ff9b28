"""A local S3 server."""

import secrets

import pytest


@pytest.fixture
def s3_environment():
    """The variables that put a depot's files in a new, empty bucket."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address, bucket = f"http://127.0.0.1:{server.get_host_and_port()[1]}", f"depot-{secrets.token_hex(4)}"
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    boto3.client("s3", "us-east-1", endpoint_url=address, **keys).create_bucket(Bucket=bucket)
    yield {
        "WHEELTAPPER_S3_BUCKET": bucket,
        "AWS_ENDPOINT_URL": address,
        "AWS_DEFAULT_REGION": "us-east-1",
        **{name.upper(): value for name, value in keys.items()},
    }
    server.stop()
