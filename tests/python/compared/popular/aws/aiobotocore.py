from aiobotocore.session import get_session


def reply(request):
    from mocks import s3

    return s3(request)


async def call(given):
    keys = {"aws_access_key_id": "id", "aws_secret_access_key": "secret"}
    async with get_session().create_client("s3", endpoint_url=given.url, region_name="eu-west-1", **keys) as s3:
        stored = await s3.put_object(Bucket="bucket", Key="a.txt", Body="café".encode())
        body = await (await s3.get_object(Bucket="bucket", Key="a.txt"))["Body"].read()
        pages = s3.get_paginator("list_objects_v2").paginate(Bucket="bucket")
        return stored["ETag"], body, [page["Contents"] async for page in pages]
