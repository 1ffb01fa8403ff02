"""A machine that is reached over SSH, seen from its main account."""

from tests.lab.agent import Agent
from tests.lab.installs import VENV
from tests.lab.needs import program
from tests.lab.waiting import wait_until

HOST_KEY = "/etc/ssh/ssh_host_ed25519_key"
# A test's own lines come first, because sshd takes the first value of each setting.
SSHD_CONFIG = """\
Include /etc/ssh/sshd_config.d/test.conf
PasswordAuthentication no
KbdInteractiveAuthentication no
Subsystem sftp internal-sftp
"""


class Host(Agent):
    def __init__(self, machine, network, login_key, user, sshd_config, **account):
        super().__init__(machine, user, **account)
        self._network = network
        self._login_key = login_key
        self._sshd = None
        self._sshd_config = sshd_config
        self._let_laptop_in(self)
        self.write("/etc/ssh/sshd_config", SSHD_CONFIG, root=True)
        self.change_host_key()

    def account(self, user, **options):
        """Another account, or "root", that the laptop may log in to. It shares the machine's Hermes venv."""
        account = Agent(self.machine, user, **options)
        self._let_laptop_in(account)
        if self.path(VENV).exists():
            account.link_hermes()
        return account

    def _let_laptop_in(self, account):
        account.write(".ssh/authorized_keys", self._login_key)

    @property
    def host_key(self):
        return self.path(f"{HOST_KEY}.pub").read_text().strip()

    def change_host_key(self):
        """The laptop is not told."""
        self.run(f"rm -f {HOST_KEY} && ssh-keygen -q -t ed25519 -N '' -C '' -f {HOST_KEY}", root=True)
        self.configure_sshd(self._sshd_config)

    def configure_sshd(self, lines):
        """Restart sshd with these lines in place of the earlier extra ones."""
        if self._sshd:
            self._sshd.terminate()
            self._sshd.wait()
        self._sshd_config = lines
        self.write("/etc/ssh/sshd_config.d/test.conf", f"{lines}\n", root=True)
        pid_file = self.path("/run/sshd.pid")  # Written once it listens.
        pid_file.unlink(missing_ok=True)
        self._sshd = self.start_daemon([program("sshd"), "-D", "-E", "/var/log/sshd.log"], root=True)
        wait_until(lambda: pid_file.exists() or self._sshd.poll() is not None)
        if not pid_file.exists():
            raise RuntimeError(f"sshd did not start on {self.name}: {self.read('/var/log/sshd.log')}")

    def unplug(self):
        """Cut the cable. The host runs on, and the test can still look at it."""
        self._network.set_plugged(self.machine, False)

    def plug_in(self):
        self._network.set_plugged(self.machine, True)

    def stop(self):
        """End the host for good, with its files."""
        self.unplug()  # The kernel takes a moment to remove the link of a machine that has ended.
        self.machine.stop()
