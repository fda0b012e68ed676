"""Where a server is, and how a node knows it. An invitation is public."""

import hashlib
import ipaddress
import re
import ssl
from typing import Annotated

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from pydantic import AfterValidator, Field

from fedmoji.common.deployment.documents import Document

INVITATION_FILE = "invitation.json"

_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
_HOST_NAME = re.compile(rf"({_LABEL}\.)*(?!\d+$){_LABEL}")


def ip_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return address.is_loopback if (address := ip_of(host)) else host == "localhost"


def checked_host(host: str) -> str:
    """The one spelling of a host that nodes can connect to. Raises ValueError for anything else."""
    if address := ip_of(host.removeprefix("[").removesuffix("]")):
        if address.is_unspecified or "%" in host:
            raise ValueError("not one machine's address")
        return str(address)
    name = host.encode("idna").decode().lower().removesuffix(".")
    if len(name) > 253 or not _HOST_NAME.fullmatch(name):
        raise ValueError("not a host name")
    return name


def _certificate(text: str) -> str:
    (certificate,) = x509.load_pem_x509_certificates(text.encode())
    return certificate.public_bytes(Encoding.PEM).decode()


class Invitation(Document):
    KIND = "invitation"
    ORIGIN = f"the operator has it as {INVITATION_FILE} in the server's folder, made by `fedmoji init`"

    host: Annotated[str, AfterValidator(checked_host)]
    port: Annotated[int, Field(ge=1, le=65535)]
    certificate: Annotated[str, AfterValidator(_certificate)]
    trial: bool  # the operator made the nodes' keys

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def fingerprint(self) -> bytes:
        """Of the certificate, as `openssl x509 -fingerprint -sha256` gives it."""
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(self.certificate)).digest()
