"""A private PostgreSQL and Redis, on loopback and behind random passwords."""

import os
import pwd
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
import redis

from services.core.secrets import new_secret
from services.local.processes import Process, free_port, stop_together
from services.local.programs import find_or_install


@dataclass
class Server:
    process: Process
    url: str

    def start(self) -> None:
        self.process.start()
        self.process.wait_until(self._answers)

    def stop(self) -> None:
        stop_together([self.process])

    def _answers(self) -> bool:
        try:
            if self.url.startswith("redis"):
                with redis.Redis.from_url(self.url) as client:
                    client.ping()
            else:
                psycopg.connect(self.url).close()
        except (redis.ConnectionError, psycopg.OperationalError):
            return False
        return True


@contextmanager
def running(server: Server) -> Iterator[Server]:
    try:
        server.start()
        yield server
    finally:
        server.stop()


def private_redis(home: Path) -> Server:
    port, password = free_port(), new_secret()
    # Nothing is saved: PostgreSQL holds the work. The file keeps the password out of the process list.
    lines = [
        "bind 127.0.0.1",
        f"port {port}",
        f"requirepass {password}",
        'save ""',
        "maxmemory-policy noeviction",
    ]
    write_private(home / "redis.conf", "\n".join(lines))
    process = Process("redis", [find_or_install("redis-server", home), "redis.conf"], home)
    return Server(process, f"redis://:{password}@127.0.0.1:{port}/0")


def private_postgres(home: Path) -> Server:
    initdb, folder = find_or_install("initdb", home).resolve(), home / "postgres"
    folder.mkdir(mode=0o700, exist_ok=True)
    password_file, data = folder / "password", folder / "data"
    if not password_file.exists():
        write_private(password_file, new_secret())
    privileges = _without_root([folder, password_file], [folder, initdb])
    if not data.exists():
        _create_cluster(initdb, password_file, data, privileges)
    port = free_port()
    options = {"listen_addresses": "127.0.0.1", "port": port, "unix_socket_directories": "", "jit": "off"}
    options |= {"shared_buffers": "256MB", "max_wal_size": "4GB", "log_error_verbosity": "terse"}
    command = [
        str(initdb.with_name("postgres")),
        "-D",
        str(data),
        *(f"--{k}={v}" for k, v in options.items()),
    ]
    process = Process("postgres", command, home, stop_signal=signal.SIGINT, privileges=privileges)
    return Server(process, f"postgresql://recourse:{password_file.read_text()}@127.0.0.1:{port}/postgres")


def write_private(path: Path, content: str) -> None:
    path.touch(mode=0o600)
    path.write_text(content)


def _create_cluster(initdb: Path, password_file: Path, data: Path, privileges: list[str]) -> None:
    # Built beside its place, so that an interrupted first start leaves no half-made cluster.
    draft = data.with_name(f"draft-{os.getpid()}")
    options = [
        "--username=recourse",
        f"--pwfile={password_file}",
        "--auth=scram-sha-256",
        "-E",
        "UTF8",
        "--locale=C",
    ]
    process = Process("initdb", [initdb, *options, draft], data.parents[1], privileges=privileges)
    process.start()
    if process.child.wait():
        raise process.failure("failed")
    draft.rename(data)


def _without_root(owned: list[Path], reached: list[Path]) -> list[str]:
    """PostgreSQL refuses to run as root, so root lends its files to an account with no rights of its own."""
    if os.geteuid() != 0:
        return []
    owner = owned[0].stat().st_uid  # an ordinary user who made the data keeps it
    account = pwd.getpwuid(owner) if owner else pwd.getpwnam("nobody")
    for path in owned:
        os.chown(path, account.pw_uid, account.pw_gid)
    privileges = [f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}", "--clear-groups"]
    if any(not folder.stat().st_mode & stat.S_IXOTH for path in reached for folder in path.parents):
        # The way leads through a closed folder such as /root, whose permissions are not ours to change.
        privileges += [
            "--securebits=+no_setuid_fixup",
            "--inh-caps=+dac_override",
            "--ambient-caps=+dac_override",
        ]
    return privileges
