import websocket


def listen(tls):
    from servers import in_background
    from websockets.sync.server import serve

    def echo(connection):
        for message in connection:
            connection.send(message)

    server = serve(echo, "127.0.0.1", 0, ssl=tls)
    in_background(server.serve_forever)
    return server.socket.getsockname()[1]


def call(given):
    url, options = f"wss://localhost:{given.port}", {"ca_certs": given.ca_file}
    connection = websocket.create_connection(url, sslopt=options, timeout=300)
    connection.send("héllo")
    connection.send_binary(b"\xff" * 70_000)
    received = [connection.recv(), len(connection.recv())]
    connection.close()

    def on_message(app, message):
        received.append(message)
        app.close()

    websocket.WebSocketApp(url, on_open=lambda app: app.send("event"), on_message=on_message).run_forever(
        sslopt=options
    )
    return received
