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
# Not compiled here, since an apply never needs them.
_CREDENTIAL_NAME = (
    r"(?i:^key|(?:api|server|access|secret|private)_?key|token|secret|password|authorization)$|_(?:KEY|PAT)$"
)
_CREDENTIAL_TEXT = (
    r"://[^/\s:]*:[^/\s]+@"  # a URL with a password
    r"|\b(?:sk|xox\w|gh[pous]|glpat|hf)[-_]\w[\w-]{15}|[0-9]{8}:[\w-]{30}"  # providers' and Telegram's forms
    r"|(?i:key|token|secret|password)\w{0,20}[=:] ?[\"'`]?(?=[^\s$]{0,64}[0-9])[^\s$]{8}"
    r"|://\S{1,200}/(?=[A-Za-z]{0,64}[0-9])[A-Za-z0-9]{20}"  # a webhook
)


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
    if not isinstance(value, str) or len(value) < 6:
        return False
    by_name = path and "${" not in value and re.search(_CREDENTIAL_NAME, str(path[-1]))
    return bool(by_name or re.search(_CREDENTIAL_TEXT, value))


def revealed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: revealed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [revealed(item) for item in value]
    return value.reveal() if isinstance(value, Secret) else value
