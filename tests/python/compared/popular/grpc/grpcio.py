from concurrent.futures import ThreadPoolExecutor

import grpc


def listen(_tls):
    global server
    methods = {"Shout": grpc.unary_unary_rpc_method_handler(lambda request, _context: request.upper())}
    server = grpc.server(ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("Shop", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    return port


def call(given):
    with grpc.insecure_channel(f"127.0.0.1:{given.port}") as channel:
        return channel.unary_unary("/Shop/Shout")(b"hello")
