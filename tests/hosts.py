"""Several hosts on one machine: network and mount namespaces, joined by a bridge in a further one.

They are all inside a user namespace of their own, so they need no root, touch none of the machine's interfaces, and
vanish with their processes.
"""

import subprocess
from contextlib import ExitStack

import psutil

HOLD = ["sh", "-c", "echo ready && exec cat"]  # keeps its namespaces until its input closes, even if a test is killed


class Host:
    def __init__(self, exits, launcher, address=None):
        self.address, self._exits = address, exits
        pipe = subprocess.PIPE
        holder = exits.enter_context(subprocess.Popen([*launcher, *HOLD], stdin=pipe, stdout=pipe, stderr=pipe))
        if not holder.stdout.readline():
            raise OSError(holder.stderr.read().decode().strip())
        self.pid = holder.pid
        self.entry = ["nsenter", f"--target={self.pid}", "--user", "--preserve-credentials", "--net", "--mount"]

    def run(self, script):
        command = [*self.entry, "sh", "-ec", f"PATH=$PATH:/usr/sbin:/sbin; {script}"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise OSError(f"{script}: {done.stderr.strip()}")

    def start(self, *command, **options):
        process = psutil.Popen([*self.entry, *map(str, command)], **options)
        self._exits.callback(lambda: process.poll() is None and (process.kill(), process.wait()))
        return process

    def unmount(self, folder):
        """Put an empty disk of the host's own over the folder."""
        self.run(f"mount -t tmpfs none '{folder}'")


class Network(ExitStack):
    """Raises OSError where the system does not allow it."""

    def __init__(self):
        super().__init__()
        self._hosts = []

    def __enter__(self):
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._switch = Host(self, ["unshare", "--user", "--map-root-user", "--net", "--mount"])
            self._switch.run("ip link add name switch type bridge && ip link set switch up")
            on_failure.pop_all()
        return self

    def add_host(self):
        number = len(self._hosts) + 1
        host = Host(self, [*self._switch.entry, "unshare", "--net", "--mount"], f"10.77.0.{number}")
        self._hosts.append(host)
        self._switch.run(f"ip link add port{number} type veth peer name eth0 netns {host.pid}")
        self._switch.run(f"ip link set port{number} master switch up")
        host.run(f"ip link set lo up && ip address add {host.address}/24 dev eth0 && ip link set eth0 up")
        return host

    def cut_off(self, host):
        """Its packets are dropped from now on, and neither end is told."""
        self._switch.run(f"ip link set port{self._hosts.index(host) + 1} nomaster")

    def reconnect(self, host):
        self._switch.run(f"ip link set port{self._hosts.index(host) + 1} master switch")
