"""An account that runs Hermes, set up as its owner would by hand."""

import json
import shlex

from hermes_ops.demo.model import MODEL_NAME
from tests.lab.account import Account
from tests.lab.installs import UV, VENV, WHEELHOUSE
from tests.lab.waiting import wait_until

CONFIG = """\
# Written by hand: keep these comments.
model:
  provider: "custom:stub"
  default: {model}   # the cheap one

providers:
  stub:
    base_url: "{url}"
    key_env: STUB_KEY

# This machine is offline.
security:
  allow_lazy_installs: false
  tirith_enabled: false
model_catalog: {{enabled: false}}

gateway:
  respawn_storm: {{max_starts: 0}}  # never sleep between restarts
"""


class Agent(Account):
    @property
    def model(self):
        return self.machine.model

    def link_hermes(self):
        self.run(f"mkdir -p ~/.local/bin && ln -s {VENV}/bin/hermes ~/.local/bin/")

    def own_hermes(self):
        """Hand the venv to this account, with pip and uv pointed at the wheelhouse."""
        self.run(["chown", "-hR", f"{self.user}:", VENV], root=True)
        self.run(f"ln -s /opt/uv/{UV.name} ~/.local/bin/uv")
        self.write("/etc/pip.conf", f"[global]\nno-index = true\nfind-links = {WHEELHOUSE}\n", root=True)
        self.write("/etc/uv/uv.toml", f'no-index = true\nfind-links = ["{WHEELHOUSE}"]\n', root=True)

    def hermes(self, arguments, **options):
        return self.run(f"exec ~/.local/bin/hermes {arguments}", **options)

    def hermes_home(self, profile="default"):
        return f"{self.home}/.hermes" + ("" if profile == "default" else f"/profiles/{profile}")

    def provider_key(self, profile="default"):
        return f"sk-stub-{self.name}-{profile}-5f1c9e7a"

    def configure_hermes(self, profile="default", *, config="", env=""):
        """Write a config.yaml and a .env for the stub model, each followed by the lines given."""
        home = self.hermes_home(profile)
        self.write(f"{home}/config.yaml", CONFIG.format(model=MODEL_NAME, url=self.model.base_url) + config)
        self.write(
            f"{home}/.env", f"# My provider.\nSTUB_KEY={self.provider_key(profile)}\n{env}", mode=0o600
        )

    def start_gateway(self, profile="default", how="hand"):
        """Start a gateway by "hand", as a "systemd" user unit or as a "system" unit. Returns its pid."""
        home = self.hermes_home(profile)
        gateway = f"{self.home}/.local/bin/hermes -p {shlex.quote(profile)} gateway"
        if how == "hand":
            self.run(f"setsid --fork {gateway} run </dev/null >>/tmp/gateway-{self.user}.out 2>&1")
        elif how == "systemd":
            self.run(f"{gateway} install")
        elif how == "system":
            install = f"{gateway} install --system --run-as-user {self.user} --no-start-now"
            self.run(install, root=True, env={"HOME": self.home})
            # Run as root, Hermes leaves folders in the profile that its own gateway could not write to.
            self.run(["chown", "-hR", f"{self.user}:", self.hermes_home()], root=True)
            unit = "hermes-gateway" + ("" if profile == "default" else f"-{profile}")
            self.run(["systemctl", "start", unit], root=True)
        else:
            raise ValueError(f"how={how!r}: use hand, systemd or system")

        def running():
            state, pid = self._json(f"{home}/gateway_state.json"), self.gateway_pid(profile)
            return state.get("pid") == pid and state.get("gateway_state") == "running" and pid

        logs = f"tail -n 20 {home}/logs/*.log /tmp/gateway-{self.user}.out"
        return wait_until(running, explain=lambda: f"no gateway runs: {self.run(logs, check=False)}")

    def gateway_pid(self, profile="default"):
        """The live gateway's pid as the machine numbers it, or None."""
        pid = self._json(f"{self.hermes_home(profile)}/gateway.pid").get("pid")
        return pid if pid and self.path(f"/proc/{pid}").exists() else None

    def _json(self, path):
        try:
            return json.loads(self.path(path).read_text())
        except (FileNotFoundError, ValueError):  # Hermes has not finished writing it.
            return {}
