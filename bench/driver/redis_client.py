"""Pipelines the generated commands into the benchmark's own Redis, then shuts it down."""

import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from . import inputs

SOCKET_NAME = "redis.sock"
RETRY_SECONDS = 0.001
LAST_COMMAND = b"ECHO end-of-replies\r\n"
LAST_REPLY = b"\r\nend-of-replies\r\n"


def converse(is_running: Callable[[], bool]) -> bytes:
    """Returns every reply. The socket is in the working directory, which the server shares."""
    with socket.socket(socket.AF_UNIX) as connection, ThreadPoolExecutor(1) as pool:
        while connection.connect_ex(SOCKET_NAME) != 0:
            if not is_running():
                raise ConnectionError("the server ended before it listened")
            time.sleep(RETRY_SECONDS)
        pool.submit(send_commands, connection)
        replies = bytearray()
        while not replies.endswith(LAST_REPLY):
            chunk = connection.recv(1 << 16)
            if not chunk:
                raise ConnectionError("the server hung up")
            replies += chunk
        connection.sendall(b"SHUTDOWN NOSAVE\r\n")
        return bytes(replies)


def send_commands(connection: socket.socket) -> None:
    with (inputs.DIRECTORY / "commands.resp").open("rb") as commands:
        connection.sendfile(commands)
    connection.sendall(LAST_COMMAND)
