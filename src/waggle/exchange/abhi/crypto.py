"""Encryption of members, and signatures over the content hash."""

import os
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature, InvalidTag, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC

from waggle.exchange.errors import BadFileError, PassphraseError

CIPHER = "aes-256-gcm"
KEY_FILE = "abhi-signing-key.pem"
PUBLIC_KEY_FILE = "abhi-signing-key.pub.pem"
_KDF = "pbkdf2-hmac-sha256"
_ITERATIONS = 600_000
_MOST_ITERATIONS = 5_000_000


def _cipher(passphrase: str, salt: bytes, iterations: int) -> AESGCM:
    secret = passphrase.encode(errors="surrogateescape")
    return AESGCM(PBKDF2HMAC(hashes.SHA256(), 32, salt, iterations).derive(secret))


def encrypt(plain: bytes, passphrase: str) -> tuple[dict[str, Any], str]:
    """Encrypts the data, and returns the envelope's parameters and its ciphertext."""
    salt, nonce = os.urandom(16), os.urandom(12)
    parameters = {
        "algorithm": CIPHER,
        "kdf": _KDF,
        "iterations": _ITERATIONS,
        "salt_b64": b64encode(salt).decode(),
        "nonce_b64": b64encode(nonce).decode(),
    }
    sealed = _cipher(passphrase, salt, _ITERATIONS).encrypt(nonce, plain, None)
    return parameters, b64encode(sealed).decode()


def decrypt(envelope: Any, passphrase: str) -> bytes:
    if not passphrase:
        raise PassphraseError(
            "The file is encrypted. Put its passphrase in an environment variable, and name that "
            "with --passphrase-env."
        )
    try:
        iterations = envelope["iterations"]
        if (envelope["algorithm"], envelope["kdf"]) != (CIPHER, _KDF) or not (
            0 < iterations <= _MOST_ITERATIONS
        ):
            raise BadFileError(
                f"The file is not encrypted with {CIPHER} and up to {_MOST_ITERATIONS:,} rounds of "
                f"{_KDF}. Export it again."
            )
        salt, nonce, sealed = (
            b64decode(envelope[f"{name}_b64"]) for name in ("salt", "nonce", "ciphertext")
        )
        return _cipher(passphrase, salt, iterations).decrypt(nonce, sealed, None)
    except InvalidTag as error:
        raise PassphraseError(
            "The passphrase is wrong, or the encrypted file was changed. Check the passphrase."
        ) from error
    except (KeyError, TypeError, ValueError) as error:
        raise BadFileError("The file's encryption is damaged. Export it again.") from error


def public_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def _public_key(pem: bytes) -> Ed25519PublicKey:
    with suppress(ValueError, UnsupportedAlgorithm):
        if isinstance(key := serialization.load_pem_public_key(pem), Ed25519PublicKey):
            return key
    raise BadFileError("The signature's public key is missing, or is not Ed25519 in PEM.")


def key_fingerprint(pem: bytes) -> str:
    return f"sha256:{sha256(_public_key(pem).public_bytes_raw()).hexdigest()}"


def verify(signature: bytes, pem: bytes, content_hashes: Iterable[str]) -> None:
    key = _public_key(pem)
    for content_hash in content_hashes:
        with suppress(InvalidSignature):
            return key.verify(signature, content_hash.encode())
    raise BadFileError("The signature does not match the content. Ask its sender for a new copy.")


def signing_key(folder: Path) -> Ed25519PrivateKey:
    """The key in this folder, made on first use, with its public half beside it."""
    path = folder / KEY_FILE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
            new = Ed25519PrivateKey.generate()
            path.write_bytes(
                new.private_bytes(
                    serialization.Encoding.PEM,
                    serialization.PrivateFormat.PKCS8,
                    serialization.NoEncryption(),
                )
            )
            (folder / PUBLIC_KEY_FILE).write_bytes(public_pem(new.public_key()))
        pem = path.read_bytes()
    except OSError as error:
        raise BadFileError(f"Cannot use the signing key {path}: {error.strerror}.") from error
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        if isinstance(key := serialization.load_pem_private_key(pem, None), Ed25519PrivateKey):
            return key
    raise BadFileError(f"{path} is not an unencrypted Ed25519 key. Move it away to get a new one.")
