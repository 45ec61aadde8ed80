"""Finding the PostgreSQL and Redis programs, and installing them where they are missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from rich.prompt import Confirm

from services.core.errors import RecourseError

# A program that we look for, and its package on conda-forge and in each system's package manager.
_CONDA_PACKAGES = {"initdb": "postgresql", "redis-server": "redis-server"}
_SYSTEM_PACKAGES = {
    "apt-get": {"initdb": "postgresql", "redis-server": "redis-server"},
    "dnf": {"initdb": "postgresql-server", "redis-server": "redis"},
}


def find_or_install(program: str, home: Path) -> Path:
    """The path of `initdb` or `redis-server`."""
    if not (found := _find(program, home)):
        if not _install_from_conda_forge(program, home):
            _install_from_system(program)
        found = _find(program, home)
    if not found:
        raise RecourseError(
            f"Could not find or install {program}. Install {_CONDA_PACKAGES[program]} and try again."
        )
    return Path(found)


def _find(program: str, home: Path) -> str | None:
    # Debian keeps PostgreSQL's server programs off the PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [_prefix(program, home) / "bin", *os.get_exec_path(), *debian]
    return shutil.which(program, path=os.pathsep.join(map(str, folders)))


def _prefix(program: str, home: Path) -> Path:
    return home / "programs" / _CONDA_PACKAGES[program]


def _install_from_conda_forge(program: str, home: Path) -> bool:
    if not (conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)):
        return False
    package, prefix = _CONDA_PACKAGES[program], _prefix(program, home)
    print(f"Installing {package} from conda-forge into {prefix}", file=sys.stderr)
    command = [conda, "create", "-qy", "-p", str(prefix), "--override-channels", "-c", "conda-forge", package]
    environment = os.environ | {"MAMBA_ROOT_PREFIX": str(home / "programs" / "cache")}
    return subprocess.run(command, env=environment, stdout=sys.stderr).returncode == 0


def _install_from_system(program: str) -> None:
    if not (manager := next(filter(shutil.which, _SYSTEM_PACKAGES), None)):
        return
    install = [manager, "install", "-y", _SYSTEM_PACKAGES[manager][program]]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if sudo and not (
        sys.stdin.isatty() and Confirm.ask(f"{program} is missing. Run `sudo {' '.join(install)}`?")
    ):
        return
    print(f"Installing {install[-1]} with {manager}", file=sys.stderr)
    if manager == "apt-get":
        subprocess.run([*sudo, manager, "update", "-qq"], stdout=sys.stderr)
    subprocess.run([*sudo, *install], stdout=sys.stderr)
