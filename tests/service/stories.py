"""What the tests of the running service share."""

import re
import socket
import sys
import threading
from contextlib import contextmanager, suppress

import requests

ERROR = "ValueError: shapes do not align"
STARTS = {
    "headers": b"HTTP/1.1 200 OK\r\nX-Long: ",
    "body": b"HTTP/1.1 200 OK\r\nContent-Length: 100000000\r\n\r\n",
    "body of no stated length": b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n",
    "one chunk": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nffffff\r\n",
}


def tasks(service, kind, outcome):
    metrics = requests.get(f"{service.url}/metrics").text
    counts = re.findall(rf'drci_tasks_total{{kind="{kind}",outcome="{outcome}"}} (\S+)', metrics)
    return sum(map(float, counts))


def health(service):
    return requests.get(f"{service.url}/healthz", timeout=10)


def patched(code):
    return [sys.executable, "-c", f"{code}\nfrom drci.cli import main\nmain()"]


@contextmanager
def trickling(start=STARTS["body"]):
    """Yields its address, and a list that grows with each connection."""
    stop, served = threading.Event(), []

    def drip(client):
        with client, suppress(OSError):
            client.recv(65536)
            client.sendall(start)
            while not stop.wait(0.1):
                client.sendall(b"x")

    def accept():
        with suppress(OSError):
            while True:
                served.append(server.accept()[0])
                threading.Thread(target=drip, args=[served[-1]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.getsockname()[1]}", served
        finally:
            stop.set()
            server.shutdown(socket.SHUT_RDWR)
