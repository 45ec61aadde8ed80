"""Recourse's Moodle plugin, as the zip that Moodle installs."""

import zipfile
from pathlib import Path

from services.core.errors import InputError

# Beside the packages, in a checkout and in the wheel alike.
PLUGIN_FOLDER = Path(__file__).parents[3] / "deploy" / "moodle"
FOLDER_IN_ZIP = "recourse"  # Moodle wants one folder, named as the plugin is


def write_plugin_zip(path: Path) -> int:
    """Write the zip, and return how many files it has. One release always gives the same bytes."""
    files = sorted(each for each in PLUGIN_FOLDER.rglob("[!.]*") if each.is_file())
    try:
        with zipfile.ZipFile(path, "w") as archive:
            for file in files:
                entry = zipfile.ZipInfo(f"{FOLDER_IN_ZIP}/{file.relative_to(PLUGIN_FOLDER).as_posix()}")
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return len(files)
