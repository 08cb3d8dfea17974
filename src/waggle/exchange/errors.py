"""Failures to read or write a file of memory."""

from waggle.model.errors import InvalidInputError


class BadFileError(InvalidInputError):
    code = "invalid_file"


class PassphraseError(BadFileError):
    code = "bad_passphrase"
