import zmq


def listen(_tls):
    from servers import in_background

    socket = zmq.Context().socket(zmq.REP)

    def answer():
        while True:
            socket.send_json({"asked": socket.recv_json()})

    port = socket.bind_to_random_port("tcp://127.0.0.1")
    in_background(answer)
    return port


def call(given):
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.connect(f"tcp://127.0.0.1:{given.port}")
        socket.send_json(["é"])
        return socket.recv_json()
