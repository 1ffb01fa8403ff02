"""Each operation that changes a host, set up so that it can be run, broken and run again."""

from tests.fleets import applied, by_process, config_of, doubles, env_of, fleet


class Scene:
    """`hub` is where things go wrong. `prepare` leaves work to do, and returns the command that does it."""

    def __init__(self, lab):
        self.lab, self.round = lab, 0
        self.double, caller = doubles(lab, "hub", "caller")
        self.hub, self.caller = self.double.host, caller.host
        self.hosts = {
            "hub": by_process(self.hub, allow=["edited_soul"]),
            "caller": {"hermes": {"peers": ["hub"]}},
        }
        applied(lab, **self.hosts)
        self.hosts["hub"]["ansible_python_interpreter"] = "~/saboteur"
        lab.inventory(fleet(**self.hosts))

    def files(self):
        """What must be wholly as before, or wholly as after."""
        return {}


class Apply(Scene):
    def prepare(self):
        self.round += 1
        word = f"round-{self.round}"
        self.hosts["hub"]["hermes"] |= {"config": {"timezone": word}, "env": {"ROUND": word}, "soul": word}
        self.lab.inventory(fleet(**self.hosts))
        return ["apply", "--limit", "hub"]

    def files(self):
        return {
            name: self.hub.path(f".hermes/{name}").read_text()
            for name in ("config.yaml", ".env", "SOUL.md")
            if self.hub.path(f".hermes/{name}").exists()
        }

    def is_done(self):
        held = config_of(self.hub).get("timezone"), env_of(self.hub).get("ROUND"), self.files().get("SOUL.md")
        return set(held) == {f"round-{self.round}"}


class Update(Scene):
    def __init__(self, lab):
        super().__init__(lab)
        self.commits = [self.double.first, self.double.publish("0.21.0")]

    def prepare(self):
        self.round += 1
        return ["update", "--limit", "hub", "--to", self.commits[self.round % 2]]

    def is_done(self):
        return (
            self.double.running_commit() == self.double.git("rev-parse HEAD") == self.commits[self.round % 2]
        )


class Rotate(Scene):
    def prepare(self):
        self.old = env_of(self.hub)["API_SERVER_KEY"]
        return ["rotate", "--limit", "hub"]

    def is_done(self):
        return env_of(self.caller)["HERMES_PEER_HUB_KEY"] == env_of(self.hub)["API_SERVER_KEY"] != self.old


class Restore(Scene):
    NAMES = ("SOUL.md", "memories/MEMORY.md", "skills/a/SKILL.md")

    def prepare(self):
        if not self.round:
            for name in self.NAMES:
                self.hub.write(f".hermes/{name}", "backed up")
            assert self.lab.ops("backup", "--limit", "hub").code == 0
        self.round += 1
        for name in self.NAMES:
            self.hub.path(f".hermes/{name}").write_text(f"round {self.round}")
        return ["restore", "--limit", "hub"]

    def files(self):
        return {name: self.hub.path(f".hermes/{name}").read_text() for name in self.NAMES}

    def is_done(self):
        return set(self.files().values()) == {"backed up"}
