"""`routines`: cron jobs and their scripts, beside those that were made by hand."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from hermes_ops.hermes import cron
from hermes_ops.hermes.names import DEFAULT_PROFILE
from hermes_ops.inventory.declared import Profile
from hermes_ops.model.check import Check
from hermes_ops.model.chores import RoutineEdit
from hermes_ops.model.record import Claim, KeyPath
from hermes_ops.model.secret import Secret
from hermes_ops.model.transaction import Edits
from hermes_ops.resources import masking
from hermes_ops.resources.documents import Document, TextDocument
from hermes_ops.resources.observed import ABSENT, Observed, Tree, unusable_file
from hermes_ops.resources.outlook import Outlook
from hermes_ops.resources.setting import KEEP, WHOLE_TEXT, Setting, looked_up

RESOURCE = "routine"
_DEFAULTS: dict[str, Any] = {
    "prompt": "",
    "script": None,
    "no_agent": False,
    "deliver": "local",
    "enabled": True,
}


def settings(profile: Profile, observed: Observed) -> Iterator[Setting]:
    claims = _claims(profile, observed)
    if not (profile.routines or claims):
        return
    current = Jobs(observed, profile.name, cron.JOBS).original
    scripts = {}
    for name, routine in profile.routines.items():
        job = cron.job_name(profile.name, name)
        claim = claims.get((cron.JOBS, (job,)))
        is_ours = job not in current or bool(claim and claim.whole)
        # A job that was there before us keeps what is not declared.
        fields = (_DEFAULTS if is_ours else current[job]) | {
            "schedule": routine.schedule,
            "prompt": (prompt := looked_up(routine.prompt or "")),
            "no_agent": not routine.prompt,
            "enabled": routine.enabled,
        }
        if routine.deliver:
            fields["deliver"] = routine.deliver
        if routine.script:
            fields["script"] = routine.script.name
            scripts[routine.script.name] = routine.script.text
        value = KEEP if prompt is KEEP else fields
        yield Setting(profile.name, RESOURCE, name, cron.JOBS, (job,), value, whole=int(is_ours))
    # A script of ours stays while a job that is not ours runs it.
    borrowed = {
        job.script: KEEP
        for job in observed.facts.belongings[profile.name].jobs
        if job.script
        and (cron.SCRIPTS + job.script, WHOLE_TEXT) in claims
        and (cron.JOBS, (job.name,)) not in claims
    }
    for name, text in (borrowed | scripts).items():
        yield Setting(profile.name, "script", name, cron.SCRIPTS + name, WHOLE_TEXT, text)


def refusals(profile: Profile, observed: Observed) -> Iterator[Check]:
    def refusal(reason: str, detail: str, fix: str) -> Check:
        return Check("routines", "fail", detail, fix, reason, profile.name)

    if not profile.routines:
        return
    found, claims = observed.facts.belongings[profile.name], _claims(profile, observed)
    counts = Counter(job.name for job in found.jobs)
    for name, routine in profile.routines.items():
        if counts[job := cron.job_name(profile.name, name)] > 1:
            ids = ", ".join(other.id for other in found.jobs if other.name == job)
            fix = f"Remove all but one with `hermes -p {profile.name} cron remove ID`."
            yield refusal("duplicate_job", f"{counts[job]} cron jobs are named {job}: {ids}.", fix)
        if routine.script and "edited_script" not in profile.allow:
            document = Script(observed, profile.name, cron.SCRIPTS + routine.script.name)
            claim, there = claims.get((document.file, WHOLE_TEXT)), document.get(WHOLE_TEXT)
            known = (None, claim and claim.value, document.fingerprint(routine.script.text))
            if document.fingerprint(there) not in known:
                path = f"{observed.facts.profiles[profile.name].path}/{document.file}"
                detail = f"{path} was written or edited on the host."
                fix = "Copy it to the controller, or declare `allow: [edited_script]` to write over it."
                yield refusal("edited_script", detail, fix)


def checks(profile: Profile, observed: Observed) -> Iterator[Check]:
    names = [name for name, routine in profile.routines.items() if routine.enabled]
    if names and (profile.served or profile.gateway.state != "running"):
        yield from idle(profile.name, names, observed)


def idle(profile: str, names: list[str], observed: Observed) -> Iterator[Check]:
    """A warning, if nothing runs these jobs at present."""
    if observed.facts.profiles[profile].gateway.process:
        return
    root = observed.facts.profiles[DEFAULT_PROFILE].gateway.process
    why, fix = "the profile's gateway is not running", "Declare `gateway: {state: running}` for the profile."
    if root and profile in root.served_profiles:
        if observed.facts.belongings[profile].ticking:
            return
        why = "this multiplexed gateway runs only the default profile's jobs"
        fix = "Move them to the default profile, give each profile its own gateway, or update Hermes."
    yield Check(
        "routines", "warn", f"Nothing runs {', '.join(names)}: {why}.", fix, "nothing_runs_it", profile
    )


def _claims(profile: Profile, observed: Observed) -> dict[tuple[str, KeyPath], Claim]:
    return {
        (claim.file, claim.path): claim
        for claim in observed.facts.record.claims
        if claim.profile == profile.name and claim.resource in (RESOURCE, "script")
    }


def _require_readable(document: Document) -> None:
    if fault := document.observed.facts.belongings[document.profile].faults.get(document.file):
        raise unusable_file(document.profile, f"{fault}.")


class Jobs(Document):
    """What a routine declares of each job, by the job's name."""

    def _load(self) -> Tree:
        _require_readable(self)
        jobs = reversed(self.observed.facts.belongings[self.profile].jobs)
        return {job.name: {key: getattr(job, key) for key in ("schedule", *_DEFAULTS)} for job in jobs}

    def is_secret(self, path: KeyPath, value: object) -> bool:
        return isinstance(value, dict) and isinstance(value["prompt"], Secret)

    def diff(self, path: KeyPath, old: object, new: object, secret: bool) -> list[str]:
        before, after = (side if isinstance(side, dict) else {} for side in (old, new))
        lines = []
        for key in ("schedule", "prompt", "script", "deliver", "enabled"):
            sides = [side.get(key, ABSENT) for side in (before, after)]
            was, becomes = (masking.revealed(side.get(key, _DEFAULTS.get(key))) for side in (before, after))
            if was != becomes:
                hidden = key == "prompt" and (secret or masking.is_secret((), sides))
                lines += super().diff((key,), sides[0], sides[1], hidden)
        return lines

    def save(self, edits: Edits) -> None:
        timezone = str(Outlook(self.observed, self.profile, edits).setting("timezone") or "")
        for name in dict.fromkeys([*self.original, *self.tree]):
            if (fields := masking.revealed(self.tree.get(name))) != self.original.get(name):
                edits.chores.append(RoutineEdit(self.profile, name, fields, timezone))


class Script(TextDocument):
    def _load(self) -> Tree:
        _require_readable(self)
        text = self.observed.facts.belongings[self.profile].scripts.get(self.file)
        return {} if text is None else {WHOLE_TEXT[0]: text}
