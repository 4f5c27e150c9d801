"""Secrets that the database must hold, encrypted with the site's secret key."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def vault(service: str) -> Fernet:
    """Each service has a key of its own."""
    return Fernet(urlsafe_b64encode(salted_hmac(service, "token", algorithm="sha256").digest()))
