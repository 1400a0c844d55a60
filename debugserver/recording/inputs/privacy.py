"""What a recording must not hold: credentials, and the name of the user's home folder.

A credential is *withheld*: the file has a placeholder, and says what is missing. Under `tecs-play` it also has the
value encrypted with the data folder's key, so that your own replays stay exact, and a copy of the file reveals nothing.
"""

import hashlib
import os
import re
from typing import Any

import msgspec

PLACEHOLDER = "withheld"

_IN_ANY_WORD = re.compile(r"passw(or)?d|passphrase|secret|token|credential|api_?key|webhook")
_WORDS = frozenset({"auth", "authorization", "cookie", "dsn", "jwt", "key", "pass", "pat", "pin", "pw", "pwd"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_URL_WITH_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_FIELD = re.compile(r"""([\w.-]+)["']?(?:[ \t]*[=:][ \t]*|[ \t]+)["']?(?=([^\s"',]+))""")
_FOLDERS = frozenset({".aws", ".azure", ".docker", ".gnupg", ".kube", ".password-store", ".ssh", "gcloud", "keyrings"})
_FILES = re.compile(
    r"""(.*\.env | \.env\..* | \.envrc | [._]netrc | \.(git-credentials|htpasswd|my\.cnf|npmrc|pgpass|pypirc)
    | id_(dsa|ecdsa|ed25519|rsa).* | .*\.(jks|kdbx|key|keystore|p12|pem|pfx|ppk|secret|token)
    | (.*[._-])?(api[_-]?keys?|auth|cookies|credentials?|passw(or)?ds?|secrets?|token|service[_-]?account)
      (\.(cfg|conf|dat|ini|json|pickle|toml|txt|ya?ml))? | client_secret.*)""",
    re.VERBOSE,
)
_SHORTEST_SCRUBBED = 6
_MOST_SCRUBBED = 64
_NONCE_BYTES = 16


class Withheld(msgspec.Struct, frozen=True, array_like=True):
    what: str
    """For a message, such as `the file .env`."""
    placeholder: Any
    """The reading that a replay gets instead."""
    encrypted: bytes | None = None


def names_credential(name: str) -> bool:
    """Whether the name of an option, a variable or a field says that it holds a credential."""
    if name in ("PWD", "OLDPWD"):  # The shell's current folder.
        return False
    return bool(_IN_ANY_WORD.search(name.lower())) or not _WORDS.isdisjoint(map(str.lower, _WORD.findall(name)))


def is_credential(name: str, value: str) -> bool:
    return names_credential(name) or bool(_URL_WITH_PASSWORD.search(value))


def is_credential_file(path: str, content: bytes) -> bool:
    *folders, name = re.split(r"[/\\]", os.path.abspath(path).lower())
    return bool(_FILES.fullmatch(name)) or not _FOLDERS.isdisjoint(folders) or b"PRIVATE KEY-----" in content[:4096]


def credentials_in(text: str) -> list[str]:
    """The values in a file's text whose names say that they are credentials."""
    return [
        *(value for name, value in _FIELD.findall(text) if names_credential(name)),
        *_URL_WITH_PASSWORD.findall(text),
    ]


def credential_arguments(arguments: list[str]) -> dict[int, tuple[str, str]]:
    """For each argument that holds a credential: its option, and the part of it that may be kept."""
    found = {}
    for index, argument in enumerate(arguments):
        name, equals, value = argument.partition("=")
        before = arguments[index - 1] if index else ""
        if equals and is_credential(name, value) and "://" not in name:
            found[index] = name, name + equals
        elif before.startswith("-") and "=" not in before and not argument.startswith("--"):
            if is_credential(before, argument):
                found[index] = before, ""
        elif _URL_WITH_PASSWORD.search(argument):
            found[index] = f"number {index + 1}", ""
    return found


def encrypt(key: bytes, plain: Any) -> bytes:
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + _masked(key + nonce, msgspec.msgpack.encode(plain))


def decrypt(key: bytes, encrypted: bytes) -> Any:
    return msgspec.msgpack.decode(_masked(key + encrypted[:_NONCE_BYTES], encrypted[_NONCE_BYTES:]))


def _masked(seed: bytes, data: bytes) -> bytes:
    """A stream cipher, with SHAKE-256 for its stream. The file's seal is what shows tampering."""
    stream = hashlib.shake_256(seed).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


class SecretEraser:
    """Blanks a withheld value wherever else it turns up, as in an error's message or in a save that is read back."""

    def __init__(self) -> None:
        self._known: list[bytes] = []

    def add(self, secret: str | bytes) -> None:
        data = secret if isinstance(secret, bytes) else secret.encode(errors="replace")
        if len(data) >= _SHORTEST_SCRUBBED and data not in self._known:
            self._known = [*self._known[1 - _MOST_SCRUBBED :], data]

    def __call__(self, data: bytes) -> bytes:
        """The result is as long, so encoded data stays well formed."""
        for secret in self._known:
            data = data.replace(secret, b"*" * len(secret))
        return data


_home = os.path.expanduser("~").rstrip("/\\")
HOME = _home if len(_home) > len("C:/") else "\0"
"""The user's home folder. A root has no name to hide, and then this is text that no path holds."""


def hide_home(text: str) -> str:
    """For text that is only shown, or a path that `os.path.expanduser` will read."""
    for spelling in (HOME, HOME.replace("\\", "/"), HOME.replace("\\", "\\\\"), os.path.realpath(_home or "/")):
        if len(spelling) > len("C:/"):
            text = re.sub(re.escape(spelling) + r"(?![\w.-])", "~", text)
    return text
