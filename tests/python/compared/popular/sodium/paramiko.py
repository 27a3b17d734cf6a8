import threading

import paramiko


class Server(paramiko.ServerInterface):
    def check_auth_password(self, username, password):
        return paramiko.AUTH_SUCCESSFUL if password == "password" else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED

    def check_channel_exec_request(self, channel, command):
        def run():
            channel.sendall(command + b": " + channel.makefile("rb").read())
            channel.send_exit_status(3)
            channel.close()

        threading.Thread(target=run).start()
        return True


def listen(_tls):
    from servers import serve_connections

    def converse(connection):
        transport = paramiko.Transport(connection)
        transport.add_server_key(paramiko.ECDSAKey.generate())
        transport.start_server(server=Server())
        transport.join()

    return serve_connections(converse)


def call(given):
    with paramiko.SSHClient() as client:
        client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
        client.connect("localhost", given.port, "user", "password", allow_agent=False, look_for_keys=False)
        stdin, stdout, _ = client.exec_command("cat")
        stdin.write("héllo")
        stdin.close()
        return stdout.read(), stdout.channel.recv_exit_status()
