"""The routes that read and write files."""

import os
import subprocess
from pathlib import Path

from .web import Json, Routes

WALLPAPER = ("org.gnome.desktop.background", "picture-uri")


def expanded(path: str) -> Path:
    return Path(os.path.expandvars(path)).expanduser()


def download(request: Json) -> bytes:
    return expanded(request["file_path"]).read_bytes()


def upload(request: Json) -> bytes:
    file = expanded(request["file_path"])
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(request["file_data"])
    return b"uploaded"


def desktop_path(_: Json) -> Json:
    return {"desktop_path": str(Path.home() / "Desktop")}


def list_directory(request: Json) -> Json:
    def tree(folder: Path) -> Json:
        entries = sorted(folder.iterdir())
        children = [tree(path) if path.is_dir() else {"type": "file", "name": path.name} for path in entries]
        return {"type": "directory", "name": folder.name, "children": children}

    return {"directory_tree": tree(Path(request["path"]))}


def change_wallpaper(request: Json) -> bytes:
    picture = expanded(request["path"]).resolve(strict=True)
    subprocess.run(["gsettings", "set", *WALLPAPER, f"file://{picture}"], check=True)
    return b"changed"


def wallpaper(_: Json) -> bytes:
    uri = subprocess.check_output(["gsettings", "get", *WALLPAPER], text=True)
    return Path(uri.strip("'\n").removeprefix("file://")).read_bytes()


ROUTES: Routes = {
    "POST /file": download,
    "POST /desktop_path": desktop_path,
    "POST /list_directory": list_directory,
    "POST /wallpaper": wallpaper,
    "POST /setup/upload": upload,
    "POST /setup/change_wallpaper": change_wallpaper,
}
