import s3fs


def reply(request):
    from mocks import s3

    return s3(request)


def call(given):
    files = s3fs.S3FileSystem(key="id", secret="secret", endpoint_url=given.url)
    with files.open("bucket/notes.txt", "w", encoding="utf-8") as file:
        file.write("first\nsécond\n")
    with files.open("bucket/notes.txt", "r", encoding="utf-8") as file:
        return (
            list(file),
            files.ls("bucket"),
            files.cat_file("bucket/notes.txt", start=1, end=4),
            files.exists("bucket/none"),
        )
