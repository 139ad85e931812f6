"""Loaded by the servers under test: reports, and stops, any attempt to reach another machine."""

import sys


def watch(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost", "0.0.0.0", None):
        print("CONTACTED", host, flush=True)
        raise OSError("The tests allow loopback only.")


sys.addaudithook(watch)
