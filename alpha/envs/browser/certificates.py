"""Trust a test site's own certificate, and no other site's."""

import base64
import hashlib
import ssl
from functools import cache
from pathlib import Path

import httpx2

from alpha.errors import InputError

CONNECT_SECONDS = 10


def verification(site: str, file: Path | None) -> ssl.SSLContext | bool:
    """How our own requests to a site check its certificate, as the `verify` of httpx."""
    return _context(file) if file and trusted_key(site, file) else True


def trusted_key(site: str, file: Path) -> str | None:
    """The hash of the site's public key, as Chromium takes it, if the file vouches for its certificate."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    context = _context(file)
    if not site.startswith("https://"):
        return None
    try:
        front = httpx2.URL(site).join("/")
        with httpx2.stream("HEAD", front, verify=context, timeout=CONNECT_SECONDS) as response:
            served = response.extensions["network_stream"].get_extra_info("ssl_object").getpeercert(True)
    except httpx2.TransportError:
        return None
    key = x509.load_der_x509_certificate(served).public_key()
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    return base64.b64encode(digest).decode()


@cache
def _context(file: Path) -> ssl.SSLContext:
    """It trusts that file alone. A test site's copies seldom have the name that is in its certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        context.load_verify_locations(file)
    except ssl.SSLError:
        raise InputError(f"{file} holds no certificate in PEM format.") from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    return context
