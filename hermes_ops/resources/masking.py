"""Telling which config values may be secrets. When in doubt, they are."""

import re
from typing import Any

from hermes_ops.model.record import KeyPath
from hermes_ops.model.secret import Secret

_SECRET_NAME = re.compile(
    r"(?:key|keys|token|secret|secrets|passwd|password|pass|passphrase|pwd|pin|hash|credentials?|authorization|auth|"
    r"bearer|cookie|dsn|webhook(?:_url)?)$|^(?:env|.*headers|docker_env|args|.*_args)$",
    re.IGNORECASE,
)
_SECRET_TEXT = re.compile(
    r"://[^/\s]*@"  # a URL with a login
    r"|://\S*\?\S*="  # or with a query
    r"|(?:key|token|secret|password)\w*[=:]\s*\S|bearer\s"
    r"|\b(?:sk|pk|xox\w|gh\w|glpat|hf)[-_]\w"
    r"|(?<![a-z0-9])(?=[a-z]{0,64}\d)[a-z0-9]{16,}",  # a long run of letters and digits
    re.IGNORECASE,
)
_CREDENTIAL_NAME = re.compile(r"(?i)(?:^key|api_?key|server_key|token|secret|password|authorization)$")
_CREDENTIAL_TEXT = re.compile(r"://[^/\s:]*:[^/\s]+@|\b(?:sk|xox\w|gh[pous]|glpat|hf)[-_]\w[\w-]{15}")


def is_secret(path: KeyPath, value: object) -> bool:
    if isinstance(value, Secret):
        return True
    if isinstance(value, dict):
        return any(is_secret((*path, key), item) for key, item in value.items())
    if isinstance(value, list):
        return any(is_secret(path, item) for item in value)
    if value is None or isinstance(value, bool):
        return False
    return any(_SECRET_NAME.search(str(key)) for key in path) or bool(_SECRET_TEXT.search(str(value)))


def is_credential(path: KeyPath, value: object) -> bool:
    """Stricter, for telling someone that they have left a secret in the open."""
    if not isinstance(value, str) or len(value) < 6 or "${" in value:
        return False
    name = str(path[-1]) if path else ""
    return bool(_CREDENTIAL_NAME.search(name) or _CREDENTIAL_TEXT.search(value))


def revealed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: revealed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [revealed(item) for item in value]
    return value.reveal() if isinstance(value, Secret) else value
