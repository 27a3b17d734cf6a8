"""Usage: proxy.py CERTIFICATE KEY CLIENT_AUTHORITY

A proxy that is also the server at the end of every tunnel, and answers with the name in the client's certificate.
It prints its address.
"""

import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=sys.argv[3])
context.load_cert_chain(*sys.argv[1:3])
context.verify_mode = ssl.CERT_OPTIONAL


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with context.wrap_socket(self.connection, server_side=True) as secure:
            Handler(secure, self.client_address, self.server)

    def do_GET(self):
        client = self.connection.getpeercert()
        name = (client["subject"][0][0][1] if client else "anonymous").encode()
        self.send_response(200)
        self.send_header("Content-Length", len(name))
        self.end_headers()
        self.wfile.write(name)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(f"127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
