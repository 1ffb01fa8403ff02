"""The key `routines`. What Hermes would refuse or misread is caught here."""

import os
import re
from typing import Any

from hermes_ops.inventory.declared_bots import Routine, Script
from hermes_ops.inventory.files import read_beside
from hermes_ops.inventory.kinds import INVALID, Kind, ListOf, Reader, SecretText, Section, valid
from hermes_ops.inventory.mistakes import Unusable
from hermes_ops.inventory.scalars import FLAG, LINE, TEXT, matching
from hermes_ops.inventory.values import Layers

_NAME = r"[^\s\x00-\x1f\x7f-\x9f](?:[^\x00-\x1f\x7f-\x9f\u2028\u2029]{0,98}[^\s\x00-\x1f\x7f-\x9f])?"
_STOPS_GATEWAY = (
    r"(?i)hermes\s+(?:(?:-p|--profile)\s+\S+\s+)?gateway\s+(?:restart|stop)"
    r"|(?:systemctl|launchctl)\b.{0,80}\b(?:(?:re)?start|stop|kickstart|(?:un)?load)\b.{0,80}hermes[.-]?gateway"
    r"|kill\b(?=.{0,200}\bhermes\b)(?=.{0,200}\bgateway)"
)


def _restart_loop(text: str) -> str | None:
    if re.search(_STOPS_GATEWAY, text):
        return "restarts or stops the gateway that runs it, which Hermes refuses in a cron job. Remove that."
    return None


class _Schedule(Kind):
    def read(self, layers: Layers, reader: Reader) -> str | None:
        from hermes_ops.hermes import schedules

        text = TEXT.read(layers, reader)
        try:
            return None if text is None else str(schedules.parse(text)["display"])
        except schedules.BadSchedule as bad:
            raise Unusable(layers[-1].place, str(bad)) from None


class _ScriptFile(Kind):
    section = Section({"file": LINE}, required={"file": "`file: PATH`"})

    def read(self, layers: Layers, reader: Reader) -> Any:
        place = layers[-1].place
        if isinstance(reader.shape(layers[-1]).data, dict):
            name = self.section.read(layers[-1:], reader)["file"]
        else:
            name = LINE.read(layers, reader)
        if name is None or name is INVALID:
            return name
        folder = reader.scope.outside.folder
        among_scripts = not os.path.isfile(folder / name) and os.path.isfile(folder / "scripts" / name)
        _, text = read_beside(folder, f"scripts/{name}" if among_scripts else name, place)
        if fault := _restart_loop(text):
            raise Unusable(place, fault)
        if re.match(r"#!.*\b(?:ba|z|da)?sh\b", text) and not name.lower().endswith((".sh", ".bash")):
            raise Unusable(place, "Hermes would run this shell script with Python. End its name in .sh.")
        return Script(os.path.basename(name), text)


class _Routine(Kind):
    section = Section(
        {
            "schedule": _Schedule(),
            "prompt": SecretText(_restart_loop),
            "script": _ScriptFile(),
            "deliver": ListOf(
                matching(
                    "local, origin, a platform such as telegram, or PLATFORM:CHAT",
                    r"[A-Za-z][\w-]*(?::[^\s,]+)?(?:, ?[A-Za-z][\w-]*(?::[^\s,]+)?)*",
                )
            ),
            "enabled": FLAG,
        },
        required={"schedule": "`schedule: every 1h`"},
    )

    def read(self, layers: Layers, reader: Reader) -> Any:
        fields = self.section.read(layers, reader)
        if fields is None:
            return None
        if len(valid(fields)) < len(fields):
            return INVALID
        if "script" not in fields and not str(fields.get("prompt", "")).strip():
            raise Unusable(layers[-1].place, "has nothing to run. Give it a prompt, a script or both.")
        return Routine(**{**fields, "deliver": ",".join(fields.get("deliver", ())) or None})


class Routines(Kind):
    routine = _Routine()

    def read(self, layers: Layers, reader: Reader) -> dict[str, Routine]:
        routines: dict[str, Routine] = {}
        scripts: dict[str, Script] = {}
        for name, members in reader.gather(layers).items():
            place, routine = members[-1].place, reader.read(self.routine, members)
            if not re.fullmatch(_NAME, name) or name.startswith("[bot:") or "{{" in name:
                message = (
                    "not a routine's name. Use one plain line of up to 100 characters, with no [bot:...]."
                )
                reader.mistakes.add(place, message)
            elif isinstance(routine, Routine):
                routines[name] = routine
                if (script := routine.script) and scripts.setdefault(script.name, script) != script:
                    reader.mistakes.add(place, f"another routine has a different {script.name}. Rename one.")
        return routines
