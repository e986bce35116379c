"""Build a Debian image from Debian's packages, with a stand-in for OSWorld's guest server."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from alpha.envs.scratch import Scratch, open_folder
from alpha.envs.variables import inherited
from alpha.errors import InputError
from osworld_adapter.sandbox import archive
from osworld_adapter.vm.installation import cache

HERE = Path(__file__).parent
BASE = (
    "linux-image-amd64 systemd-sysv systemd-boot-efi udev sudo python3 procps iproute2 xserver-xorg-core "
    "xserver-xorg-input-libinput at-spi2-core libatk-adaptor libglib2.0-bin fonts-dejavu-core gedit"
)
GNOME = (
    "gdm3 gnome-shell gnome-session dbus-user-session libgl1-mesa-dri nautilus gnome-terminal "
    "libreoffice-calc libreoffice-gtk3 desktop-file-utils"
)
ACCESSIBILITY = ("accessibility", "atspi", "cells", "combo_boxes", "positions")
SERVER = ("__init__", *ACCESSIBILITY, "commands", "files", "stock", "web", "windows")
# Each program that the build needs, with the Debian package that has it.
TOOLS = {
    "mmdebstrap": "mmdebstrap",
    "mcopy": "mtools",
    "mkfs.vfat": "dosfstools",
    "mkfs.ext4": "e2fsprogs",
    "sfdisk": "fdisk",
    "qemu-img": "qemu-utils",
    "newuidmap": "uidmap",
}
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def build_image(packages: str = GNOME, files: Path = HERE / "files/gnome") -> Path:
    """The path of an image, which is built unless the cache has it.

    Args:
        packages: The Debian packages to install besides `BASE`.
        files: A folder to copy over the system. Its scripts in opt/alpha/configure are then run.
    """
    sources = {HERE / "files/base": ".", files: "."}
    # With these settings, LibreOffice opens no dialog at its first start.
    sources[archive.HERE / "skeleton/config/libreoffice"] = "etc/skel/.config/libreoffice"
    sources |= {archive.HERE / f"guest/{name}.py": f"opt/alpha/lib/guest/{name}.py" for name in SERVER}
    ours = (file for source in (HERE / "build.sh", *sources) for file in (source, *sorted(source.rglob("*"))))
    packages = f"{BASE} {packages}"
    digest = hashlib.sha256(
        repr([packages, *(file.read_bytes() for file in ours if file.is_file())]).encode()
    )
    path = cache() / "images" / f"debian-{digest.hexdigest()[:12]}.qcow2"
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_folder(path.parent) as lock:
        # A second build of the same image would replace the disk under the first one's VMs.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            libraries = {archive.locate(name): f"opt/alpha/lib/{name}" for name in archive.LIBRARIES}
            _build(packages, sources | libraries, path)
    return path


def _build(packages: str, sources: dict[Path, str], path: Path) -> None:
    if missing := [package for tool, package in TOOLS.items() if not shutil.which(tool, path=PATH)]:
        raise InputError(f"Building an image needs these packages: apt-get install {' '.join(missing)}")
    with closing(Scratch()) as scratch:
        with tarfile.open(files := scratch.path / "files.tar", "w", dereference=True) as tar:
            for source, target in sources.items():
                tar.add(source, target, filter=_for_root)
        as_root = ["unshare", "--map-auto", "--map-root-user"] if os.geteuid() else []
        command = [*as_root, "sh", str(HERE / "build.sh"), packages, str(files), "built.qcow2"]
        # The new system's own users must be able to reach its folder.
        scratch.path.chmod(0o711)
        done = subprocess.run(command, cwd=scratch.path, stdout=sys.stderr, env=inherited() | {"PATH": PATH})
        if done.returncode:
            raise InputError("Could not build the image. The cause is printed above.")
        Path(shutil.move(scratch.path / "built.qcow2", path.with_suffix(".part"))).replace(path)


def _for_root(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.mode = 0o755 if entry.isdir() or entry.name.endswith(".sh") else 0o644
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = "root"
    return None if entry.name.endswith("__pycache__") else entry
