"""Clients of HTTPS, blocking and asynchronous."""

import asyncio
import hashlib
import io
import json
import ssl
import urllib.request

import aiohttp
import boto3
import httpx
import requests
import truststore
import urllib3
from botocore.config import Config
from websockets.asyncio.client import connect

LARGE = bytes(range(256)) * 4096


def seen(*echoes):
    """Returns what the server saw of the first request, and how many connections carried them all."""
    return [{**echoes[0], "connection": None}, len({echo["connection"] for echo in echoes})]


def digest(data):
    return hashlib.sha256(data).hexdigest()


def raised(work):
    try:
        work()
    except Exception as error:
        return type(error).__name__


def with_boto3(s):
    login = {"aws_access_key_id": s.user, "aws_secret_access_key": s.password, "region_name": "us-east-1"}
    config = Config(retries={"total_max_attempts": 1}, s3={"addressing_style": "path"})
    s3 = boto3.client("s3", endpoint_url=s.url(port="s3"), verify=s.ca_file, config=config, **login)
    tag = s3.put_object(Bucket="bucket", Key=f"{s.unique}/é", Body=b"small", Metadata={"a": "1"})["ETag"]
    s3.upload_fileobj(io.BytesIO(LARGE), "bucket", f"{s.unique}/large")
    s3.download_fileobj("bucket", f"{s.unique}/large", copy := io.BytesIO())
    small = s3.get_object(Bucket="bucket", Key=f"{s.unique}/é")
    sizes = [entry["Size"] for entry in s3.list_objects_v2(Bucket="bucket", Prefix=s.unique)["Contents"]]
    missing = raised(lambda: s3.get_object(Bucket="bucket", Key="missing"))
    return [tag, small["Body"].read().decode(), small["Metadata"], digest(copy.getvalue()), sizes, missing]


async def with_aiohttp(s):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=s.context())) as session:

        async def fetch(path, **options):
            async with session.post(s.url(path), **options) as response:
                return await response.read()

        echoes = [json.loads(await fetch("/é", json=[1])) for _ in range(3)]
        bodies = await asyncio.gather(fetch("/bytes/1000000"), fetch("/bytes/10"))
        sent = json.loads(await fetch("/", data=io.BytesIO(b"x" * 1_000_000)))["body"]
        async with session.ws_connect(s.url(scheme="wss")) as socket:
            await socket.send_str("é")
            return [seen(*echoes), list(map(digest, bodies)), len(sent), await socket.receive_str()]


async def with_async_httpx(s):
    context = s.context()
    context.load_cert_chain(s.cert_file, s.key_file)
    async with httpx.AsyncClient(verify=context, timeout=60) as client:
        echoes = [(await client.post(s.url(port="mutual"), json=[1])).json() for _ in range(3)]
        responses = await asyncio.gather(client.get(s.url("/bytes/1000000")), client.get(s.url("/bytes/10")))
        return [seen(*echoes), [digest(response.content) for response in responses]]


async def with_websockets(s):
    async with connect(s.url(scheme="wss"), ssl=s.context(), max_size=None, proxy=None) as socket:
        await socket.send(LARGE)
        return digest(await socket.recv())


def with_requests(s):
    trust, identity = {"verify": s.ca_file}, {"cert": (s.cert_file, s.key_file)}
    with requests.Session() as session:
        return {
            "kept": seen(*(session.post(s.url(), json=[1], **trust).json() for _ in range(3))),
            "mutual": seen(requests.get(s.url(port="mutual"), **trust, **identity).json()),
            "no certificate": raised(lambda: requests.get(s.url(port="mutual"), **trust)) is not None,
            "default roots": raised(lambda: requests.get(s.url())),
            "unverified": requests.get(s.url(), verify=False).status_code,
        }


def with_a_pin(s):
    urllib3.PoolManager(ca_certs=s.ca_file, retries=False).request("GET", s.url())
    pin = digest(ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate((s.host, s.ports["https"]))))

    def fetch(fingerprint):
        return urllib3.PoolManager(assert_fingerprint=fingerprint, cert_reqs="NONE", retries=False).request(
            "GET", s.url()
        )

    return [fetch(pin).status, raised(lambda: fetch(digest(b"")))]


def with_truststore(s):
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(s.ca_file)
    with httpx.Client(verify=context, timeout=60) as client:
        echoes = [client.get(s.url()).json() for _ in range(2)]
    return [seen(*echoes), seen(json.load(urllib.request.urlopen(s.url(), context=context)))]


CASES = {
    "boto3": with_boto3,
    "aiohttp": with_aiohttp,
    "httpx": with_async_httpx,
    "websockets": with_websockets,
    "requests": with_requests,
    "pin": with_a_pin,
    "truststore": with_truststore,
}
