"""Adjustments that let OSWorld's providers revert to a snapshot many times, and in parallel."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# The host starts and stops these providers' desktops itself.
HOSTED = ("sandbox", "qemu")
ON_THIS_MACHINE = ("docker", "vmware", "virtualbox")
FIRST_SNAPSHOT = "init_state"
# Docker's provider waits 10 seconds for the lock on its ports, which parallel starts exceed.
PORT_LOCK_SECONDS = 900
# OSWorld has AWS end a VM after 180 minutes and Aliyun after 60, but a search may keep one for a whole task.
LIFETIME_MINUTES = 24 * 60


def prepare_provider(settings: dict[str, Any]) -> str:
    """Make the provider ready, and return the name of the snapshot that it should revert to."""
    snapshot: str | None = settings["snapshot_name"]
    # By now OSWorld has loaded the user's .env. Its providers read this variable when they are imported.
    os.environ.setdefault("DEFAULT_TTL_MINUTES", str(LIFETIME_MINUTES))
    if settings["provider"] == "docker":
        from desktop_env.providers.docker import provider

        provider.LOCK_TIMEOUT = PORT_LOCK_SECONDS
    elif settings["provider"] == "aws":
        from desktop_env.providers.aws.manager import IMAGE_ID_MAP

        # The first instance starts from this table, and each later one from the snapshot. They must agree.
        images, screen = IMAGE_ID_MAP.setdefault(settings["region"], {}), tuple(settings["screen"])
        if not (snapshot := snapshot or images.get(screen)):
            raise LookupError("OSWorld has no image for this region and screen. Give one as --snapshot-name")
        images[screen] = snapshot
    elif settings["provider"] == "vmware" and settings["path_to_vm"]:
        from desktop_env.providers.vmware.provider import get_vmrun_type

        # OSWorld ignores a revert that fails, and would use the VM as it is.
        command = ["vmrun", *get_vmrun_type(return_list=True), "listSnapshots", settings["path_to_vm"]]
        listing = subprocess.run(command, capture_output=True, text=True).stdout
        if (snapshot or FIRST_SNAPSHOT).rpartition("/")[2] not in map(str.strip, listing.splitlines()):
            raise LookupError(f"the VM has no snapshot {snapshot or FIRST_SNAPSHOT!r}: {listing.strip()}")
    return snapshot or FIRST_SNAPSHOT


def publish_on_loopback(docker_client: Any) -> None:
    """Given only a port's number, as OSWorld gives it, Docker publishes the port on every interface."""
    # The client makes a new collection each time that it is asked for one.
    collection = type(docker_client.containers)
    run = collection.run

    def run_on_loopback(self: Any, *arguments: Any, ports: dict[Any, Any], **options: Any) -> Any:
        numbers = {inside: port[-1] if isinstance(port, tuple) else port for inside, port in ports.items()}
        ports = {inside: ("127.0.0.1", number) for inside, number in numbers.items()}
        return run(self, *arguments, ports=ports, **options)

    collection.run = run_on_loopback


@contextmanager
def allocation_lock(provider: str) -> Iterator[None]:
    """Let one worker at a time find or make a VM in the current folder, or all would pick the same name."""
    folder = os.open(".", os.O_RDONLY)
    try:
        if provider in ON_THIS_MACHINE:
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


class ExternalProvider:
    """The provider for a desktop that the host starts and stops. It only reports that desktop's address."""

    address = ""

    def get_ip_address(self, *_: object) -> str:
        return self.address

    def start_emulator(self, *_: object) -> None:
        pass

    revert_to_snapshot = stop_emulator = start_emulator
