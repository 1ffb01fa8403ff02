"""One Hermes home on this host: its profiles, their settings, and its executable."""

from __future__ import annotations

import functools
import os
import re

from hermes_ops.hermes import api, envfile, layout
from hermes_ops.hermes.names import DEFAULT_PROFILE, is_name
from hermes_ops.model.errors import Refused
from hermes_ops.model.facts import Installation, Site
from hermes_ops.model.secret import MASK
from hermes_ops.onhost import account, files, installation

_SECRET_NAMES = "key|token|secret|password|authorization"
_CONFIG_SECRET = rf"""(?i)(?:{_SECRET_NAMES})["']?\s*:\s*["']?(?:bearer )?([^\s"',}}]+)"""
_PLAINLY_SECRET = r"(?<=://)[^/\s@]+(?=@)|(?<=[Bb]earer )[\w.~+/=-]{8,}"

# A caller with fifty peers would else parse their fifty keys for each. The result is not to be edited.
parse_env = functools.lru_cache(maxsize=64)(envfile.read)


class Home:
    def __init__(self, root: str, executable: str | None) -> None:
        self.root = root
        self._executable = executable

    def path(self, profile: str, *parts: str) -> str:
        if profile == DEFAULT_PROFILE:
            return os.path.join(self.root, *parts)
        return os.path.join(self.root, layout.PROFILES, profile, *parts)

    def ours(self, *parts: str) -> str:
        """In the private folder where hermes-ops keeps its record, journal and lock."""
        return os.path.join(self.root, ".hermes-ops", *parts)

    def profiles(self) -> list[str]:
        names = files.names_in(os.path.join(self.root, layout.PROFILES))
        named = [name for name in names if is_name(name) and name != DEFAULT_PROFILE]
        return [DEFAULT_PROFILE, *(name for name in named if os.path.isdir(self.path(name)))]

    def env(self, profile: str) -> dict[str, str]:
        """A profile's variables as Hermes will have them. Facts report a file that cannot be read."""
        return {**peek_env(self.path(profile)), **peek_env(layout.MANAGED_SCOPE)}

    def installation(self) -> Installation | None:
        return installation.find(self.root, self._executable)

    def executable(self) -> str:
        found = self.installation()
        if found is None:
            raise Refused(
                "hermes", "No `hermes` executable was found.", "Set hermes.bin to its path.", "missing"
            )
        return found.bin

    def hermes(
        self, profile: str, *arguments: str, stdin: str = "", timeout: float = 60, **env: str
    ) -> account.Output:
        command = [self.executable(), "-p", profile, *arguments]
        environment = account.environment(HERMES_HOME=self.root, **env)
        return account.run(command, env=environment, stdin=stdin, timeout=timeout)

    def redact(self, text: str) -> str:
        """Some other program's words, made short and free of this home's secrets."""
        return self.mask(text)[:300]

    def mask(self, text: str) -> str:
        secrets: set[str] = set()
        for profile in self.profiles():
            secrets.update(
                value for name, value in self.env(profile).items() if name not in api.PLAIN_VARIABLES
            )
            for name in (layout.CONFIG, layout.AUTH):
                secrets.update(re.findall(_CONFIG_SECRET, files.peek(self.path(profile, name))))
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= 6:
                text = text.replace(secret, MASK)
        return re.sub(_PLAINLY_SECRET, MASK, text)


def peek_env(folder: str) -> dict[str, str]:
    try:
        return dict(parse_env(files.read(os.path.join(folder, layout.ENV)) or b"").values)
    except (OSError, envfile.EnvError):
        return {}


@functools.cache
def open_home(site: Site) -> Home:
    """Also takes on the home's account, which happens once in a process."""
    as_logged_in = os.path.expanduser(site.home)
    account.act_as_owner(site.user, as_logged_in)
    root = os.path.expanduser(site.home) if site.user else as_logged_in
    return Home(os.path.normpath(os.path.join(os.path.expanduser("~"), root)), site.bin)
