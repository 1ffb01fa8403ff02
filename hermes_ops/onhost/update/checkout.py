"""A git checkout: to the latest through `hermes update`, and to a pin by git, since Hermes cannot."""

from __future__ import annotations

import os
import re

from hermes_ops.hermes.features import ONE_WAY_TABLES
from hermes_ops.model.check import Check
from hermes_ops.model.digest import digest
from hermes_ops.model.errors import HostError, Refused
from hermes_ops.onhost import account, files
from hermes_ops.onhost.update.code import Code

_AS_US = (
    "-c",
    "user.name=hermes-ops",
    "-c",
    "user.email=hermes-ops@localhost",
    "-c",
    "advice.detachedHead=false",
)


class Checkout(Code):
    _target = ""

    def source(self) -> str:
        return digest(self._try("remote", "get-url", "origin").out + self._branch())  # a URL may hold a token

    def is_detached(self) -> bool:
        return not self._head().startswith("ref: ")

    def latest(self) -> str:
        listed = self.git("ls-remote", "origin", f"refs/heads/{self._branch()}")
        if not re.match(r"[0-9a-f]{40}", listed):
            detail = f"The checkout is on {self._branch()}, and its origin has no such branch."
            raise Refused("update", detail, "Switch it to main, or pin a version.", "no_latest")
        return listed.split()[0]

    def lacks(self, latest: str) -> bool:
        return self.is_detached() or self._try("merge-base", "--is-ancestor", latest, "HEAD").code != 0

    def require_movable(self, target: str) -> None:
        if not os.access(f"{self.found.code}/.git", os.W_OK, effective_ids=True):
            detail = f"{account.name()} may not write to {self.found.code}."
            raise Refused("update", detail, "As its owner, run: hermes update", "not_permitted")
        if any(
            os.path.exists(f"{self.found.code}/.git/{name}")
            for name in ("MERGE_HEAD", "rebase-merge", "rebase-apply")
        ):
            raise Refused(
                "update", "The checkout is in the middle of a merge or rebase.", "Finish it.", "merging"
            )

    def fetch(self, target: str, pinned: bool) -> None:
        shallow = ["--unshallow"] * (pinned and os.path.exists(f"{self.found.code}/.git/shallow"))
        self.git(
            "fetch",
            "--tags",
            *shallow,
            "origin",
            f"+refs/heads/{self._branch()}:refs/remotes/origin/{self._branch()}",
        )
        self._target = self.commit_of(target)
        super().fetch(target, pinned)

    def mark_way_back(self) -> None:
        branch = None if self.is_detached() else self._branch()
        changes = self._local_changes()
        self.way_back = {"commit": self.found.commit, "branch": branch, "changes": changes}
        if changes or self.git("rev-list", "-n1", "HEAD", "--not", "--remotes", "--tags"):
            self.notes.append(
                Check("local_changes", "pass", f"kept in the checkout as {self._keep(changes)}")
            )

    def can_read_converted_store(self) -> bool:
        return self._try("grep", "-q", ONE_WAY_TABLES[0], self._target, "--", "*.py").code == 0

    def move(self, target: str, pinned: bool) -> None:
        extras = self.environment.extras() if self._environment else ""
        self.git("reset", "--hard")
        if pinned:
            self.git("checkout", "--detach", self._target)
            same_needs = (
                self._try("diff", "--quiet", str(self.found.commit), "HEAD", "--", "pyproject.toml").code == 0
            )
            if self._environment and not same_needs:
                self.must(
                    self.environment.command("install", "-e", f"{self.found.code}{extras}"), "The installer"
                )
        else:
            self._through_hermes()
        self._reapply_changes()

    def put_back(self) -> None:
        branch, now = self.way_back["branch"], self._local_changes()
        if now and self._edits(now) != self._edits(self.way_back["changes"]):
            detail = "The checkout was edited since the update began. Going back leaves that out."
            fix = f"Run `git stash apply {self._keep(now)}` in {self.found.code} to have it again."
            self.notes.append(Check("local_changes", "warn", detail, fix, "set_aside"))
        self.git(
            "checkout", "--force", *(["-B", branch] if branch else ["--detach"]), self.way_back["commit"]
        )
        super().put_back()
        self._reapply_changes()

    def git(self, *arguments: str) -> str:
        return self.must(["git", "-C", str(self.found.code), *_AS_US, *arguments], f"`git {arguments[0]}`")

    def _try(self, *arguments: str) -> account.Output:
        return self.run(["git", "-C", str(self.found.code), *_AS_US, *arguments])

    def _local_changes(self) -> str | None:
        """As a commit, which leaves the files alone."""
        return self.git("stash", "create") or None

    def _keep(self, changes: str | None) -> str:
        """The ref keeps them, and every local commit below them."""
        commit = changes or self.git("rev-parse", "HEAD")
        self.git("update-ref", ref := f"refs/hermes-ops/{commit[:10]}", commit)
        return ref

    def _edits(self, changes: str | None) -> list[str]:
        return re.findall(r"(?m)^[+-].*", self.git("diff", "-U0", f"{changes}^", changes)) if changes else []

    def _through_hermes(self) -> None:
        command, branch = [self.found.bin, "-p", "default", "update"], self._branch()
        offered = self.run([*command, "--help"]).out
        flags = [flag for flag in ("--yes", "--no-gateway-restart") if flag in offered]
        done = self.run([*command, *flags, *(["--branch", branch] if branch != "main" else [])])
        if done.code == 0:
            return
        said = f"`hermes update` exited {done.code}: {self.home.redact(done.last_line)}"
        if self.git("rev-parse", "HEAD") == self.found.commit:
            raise HostError("update", said, "Read logs/update.log on the host.", "installer_failed")
        self.notes.append(
            Check("updater", "warn", said, "The checks decide, and not its exit code.", "exit_code")
        )

    def _reapply_changes(self) -> None:
        changes = self.way_back["changes"]
        if changes and self._try("stash", "apply", changes).code != 0:
            self.git("reset", "--hard")
            detail = "Its local changes do not fit the new code, and were left out."
            fix = f"Run `git stash apply {changes[:10]}` in {self.found.code} to merge them."
            self.notes.append(Check("local_changes", "warn", detail, fix, "conflict"))

    def commit_of(self, version: str) -> str:
        for name in (
            f"refs/tags/{version}",
            f"refs/tags/v{version}",
            *re.findall(r"^[0-9a-fA-F]{7,40}$", version),
        ):
            if (found := self._try("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")).code == 0:
                return found.out.strip()
        # Tags are dates, so a release is the first one whose code has its number.
        tags = self.git("tag", "--sort=creatordate").split()
        stated = rf"""__version__ = ["']{re.escape(version.lstrip("v"))}(\.0)?["']"""
        holders = self._try("grep", "-lE", stated, *tags, "--", "hermes_cli/__init__.py").out if tags else ""
        if not holders:
            detail = f"The checkout's origin has no tag, release or commit {version}."
            raise Refused("update", detail, "Correct install.version, or --to.", "bad_version")
        return self.git("rev-parse", f"{holders.partition(':')[0]}^{{commit}}")

    def _head(self) -> str:
        return files.peek(f"{self.found.code}/.git/HEAD").strip()

    def _branch(self) -> str:
        return "main" if self.is_detached() else self._head().removeprefix("ref: refs/heads/")
