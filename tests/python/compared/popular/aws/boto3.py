import io

import boto3


def reply(request):
    from mocks import s3

    return s3(request)


def call(given):
    keys = {"aws_access_key_id": "id", "aws_secret_access_key": "secret"}
    s3 = boto3.client("s3", endpoint_url=given.url, region_name="eu-west-1", **keys)
    s3.put_object(Bucket="bucket", Key="a.txt", Body="café".encode())
    s3.upload_fileobj(io.BytesIO(b"x" * 100_000), "bucket", "b.bin")
    s3.download_fileobj("bucket", "b.bin", downloaded := io.BytesIO())
    try:
        s3.get_object(Bucket="bucket", Key="missing")
    except s3.exceptions.NoSuchKey as error:
        missing = str(error)
    text = s3.get_object(Bucket="bucket", Key="a.txt")["Body"].read().decode()
    return text, len(downloaded.getvalue()), s3.list_objects_v2(Bucket="bucket")["Contents"], missing
