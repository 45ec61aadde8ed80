"""Every command that succeeds leaves an entry in the audit log."""

from typing import Any

import typer
from typer.core import TyperCommand

# These need no database, show nothing about anyone, or write their own entry.
UNAUDITED = {
    *("up", "demo", "explain", "group-paper", "moodle-plugin", "migrate", "status"),
    *("privacy export", "privacy erase"),
}
# Any other argument could be a secret, or name a student.
_RECORDED = {
    *("name", "kind", "version", "pin", "threshold", "solver", "group_method", "as_of", "hours"),
    *("platform_id", "channel_id", "delivery_id", "self_service", "pilot", "pilot_weeks"),
    *("import_id", "dry_run"),
}


class AuditedCommand(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        from services.core.logs import configure_logging

        configure_logging("WARNING")  # to standard error, since the output may be JSON
        result = super().invoke(ctx)
        action = ctx.command_path.removeprefix(ctx.find_root().command_path).strip()
        if action not in UNAUDITED:
            from services.flows.upkeep import audit

            details = {name: value for name, value in ctx.params.items() if name in _RECORDED and value}
            audit.note_command(action, ctx.params.get("source"), ctx.params.get("course"), details)
        return result


def audit_commands(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.cls = AuditedCommand
    for group in app.registered_groups:
        if group.typer_instance:
            audit_commands(group.typer_instance)
