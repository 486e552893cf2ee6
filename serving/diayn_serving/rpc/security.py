"""Who may listen where, and how the two ends prove who they are."""

import ipaddress
import os
import re
from dataclasses import dataclass
from pathlib import Path

import grpc

from diayn_serving.errors import ServiceError

TOKEN_VARIABLE = "DIAYN_TOKEN"


@dataclass(frozen=True)
class Tls:
    """PEM files. A server needs `cert` and `key`, and a client needs them for mutual TLS."""

    ca: str | Path | None = None
    """What the other end's certificate must be signed by. Without it, a client trusts the public
    authorities, and a server asks for no certificate."""
    cert: str | Path | None = None
    key: str | Path | None = None

    def _read(self) -> tuple[bytes | None, bytes | None, bytes | None]:
        import ssl

        if bool(self.cert) != bool(self.key):
            raise ServiceError("A TLS certificate and its key go together. Give both.")
        # grpc would report a bad file as a port that is taken, or a server that is down.
        context, files = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), f"{self.ca}"
        try:
            if self.ca:
                context.load_verify_locations(self.ca)
            if self.cert:
                files = f"{self.cert} with the key {self.key}"
                context.load_cert_chain(self.cert, self.key, password=b"")
        except OSError as error:
            raise ServiceError(
                f"Cannot use {files} for TLS: {error.strerror}. Give PEM files with no password."
            ) from error
        ca, key, cert = (
            Path(p).read_bytes() if p else None for p in (self.ca, self.key, self.cert)
        )
        return ca, key, cert

    def for_client(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(*self._read())

    def for_server(self) -> grpc.ServerCredentials:
        ca, key, cert = self._read()
        if key is None or cert is None:
            raise ServiceError("To use TLS, a server needs --tls-cert and --tls-key.")
        return grpc.ssl_server_credentials([(key, cert)], ca, require_client_auth=ca is not None)


def read_token(file: Path | None) -> str | None:
    """From the file, or else from the environment."""
    return file.read_text("utf-8-sig", "replace") if file else os.environ.get(TOKEN_VARIABLE)


def bearer(token: str) -> str:
    """The `authorization` header. An empty token is an error, and never means no token."""
    if not re.fullmatch(r"[!-~]{16,4000}", token := token.strip()):
        raise ServiceError(
            "The token must be 16 to 4,000 ASCII characters with no spaces. "
            "`openssl rand -hex 32` makes one."
        )
    return f"Bearer {token}"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def split_address(address: str) -> tuple[str, int]:
    """HOST:PORT, to listen on."""
    host, _, port = address.rpartition(":")
    if not (host and re.fullmatch(r"[0-9]{1,5}", port) and int(port) < 2**16):
        raise ServiceError(f"Cannot listen on '{address}': give HOST:PORT, as in 127.0.0.1:50051.")
    # grpc is content with one of a name's addresses, so a second server could take the other.
    return "127.0.0.1" if host == "localhost" else host, int(port)
