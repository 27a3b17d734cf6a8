from concurrent.futures import ThreadPoolExecutor

import grpc
import yandexcloud
from yandex.cloud.compute.v1.zone_pb2 import Zone
from yandex.cloud.compute.v1.zone_service_pb2 import GetZoneRequest
from yandex.cloud.compute.v1.zone_service_pb2_grpc import (
    ZoneServiceServicer,
    ZoneServiceStub,
    add_ZoneServiceServicer_to_server,
)


class Zones(ZoneServiceServicer):
    def Get(self, request, _context):
        return Zone(id=request.zone_id, region_id="north")


def listen(_tls):
    global server
    server = grpc.server(ThreadPoolExecutor(1))
    add_ZoneServiceServicer_to_server(Zones(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    return port


def call(given):
    endpoint = f"127.0.0.1:{given.port}"
    sdk = yandexcloud.SDK(iam_token="token", endpoint=endpoint)
    return str(sdk.client(ZoneServiceStub, endpoint=endpoint, insecure=True).Get(GetZoneRequest(zone_id="a")))
