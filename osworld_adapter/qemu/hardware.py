"""The machine that QEMU presents to a guest."""

from dataclasses import dataclass
from pathlib import Path

from alpha.actions import Size

QEMU = "qemu-system-x86_64"
SERVER, CHROMIUM, VLC = PORTS = 5000, 9222, 8080


@dataclass(frozen=True)
class Hardware:
    """What must be the same for a VM and all its forks."""

    image: Path
    firmware: Path
    variables: Path
    """The firmware's settings, of which each VM gets a copy."""
    screen: Size
    memory_mb: int
    cores: int
    kvm: bool
    internet: bool

    def bare_command(self) -> list[str]:
        """QEMU with a processor and the firmware, for a folder with the file `variables`."""
        return [
            *(QEMU, "-nodefaults", "-display", "none", "-machine", "q35", "-smp", str(self.cores)),
            # GNOME Shell crashes on the emulator's `max`.
            *(("-accel", "kvm", "-cpu", "host") if self.kvm else ("-accel", "tcg", "-cpu", "qemu64")),
            *("-drive", f"if=pflash,format=raw,readonly=on,file={str(self.firmware).replace(',', ',,')}"),
            *("-drive", "if=pflash,format=raw,file=variables", "-serial", "file:console"),
        ]

    def command(self, memory: int) -> list[str]:
        """The whole machine, whose folder also has the file `disk`. `memory` is a file descriptor."""
        width, height = self.screen
        ram = f"memory-backend-file,id=ram,size={self.memory_mb}M,mem-path=/proc/self/fd/{memory},share=on"
        network = f"user,model=virtio-net-pci,ipv6=off,restrict={'off' if self.internet else 'on'}"
        network += "".join(f",hostfwd=tcp:127.0.0.1:{port}-:{port}" for port in PORTS)
        return [
            *self.bare_command(),
            *("-object", ram, "-machine", "memory-backend=ram", "-nic", network),
            # The overlay is thrown away, so it need not survive a power cut.
            *("-drive", "if=virtio,format=qcow2,cache=unsafe,file=disk"),
            *("-device", f"VGA,xres={width},yres={height}", "-device", "virtio-rng-pci"),
            *("-vnc", "none"),
        ]
