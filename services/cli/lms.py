"""Commands for LTI platforms, channels and deliveries."""

from dataclasses import asdict
from datetime import timedelta
from functools import partial
from typing import Annotated

import typer

from services.cli.shared import CourseOption, JsonOption, SourceOption, show, up_to
from services.core.lti import MatchBy

app = typer.Typer()
lti_app = typer.Typer(help="LMS sites that open Recourse over LTI 1.3.", no_args_is_help=True)
channel_app = typer.Typer(help="Where messages and webhooks go.", no_args_is_help=True)
deliveries_app = typer.Typer(help="Messages and webhooks that did not arrive.", no_args_is_help=True)
app.add_typer(lti_app, name="lti")
app.add_typer(channel_app, name="channel")
app.add_typer(deliveries_app, name="deliveries")

SiteOption = Annotated[str, typer.Option("--url", metavar="URL", help="The LMS's own address.")]
AlsoOption = Annotated[
    list[str] | None, typer.Option("--also", metavar="URL", help="A further address of the same LMS.")
]
MatchOption = Annotated[MatchBy, typer.Option(help="What the source's events call a person.")]
Unusual = Annotated[str | None, typer.Option(help="If it is not the usual one for this kind of LMS.")]
IdArgument = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**63 - 1)]


@lti_app.command("invite")
def invite(
    source: SourceOption,
    url: SiteOption,
    others: AlsoOption = None,
    match_by: MatchOption = MatchBy.ID,
    hours: Annotated[float, typer.Option(min=0, max=24 * 30, help="How long the invitation works.")] = 72,
    as_json: JsonOption = False,
) -> None:
    """Print an address that registers one Moodle or Canvas site, once."""
    from services.flows.lti import registration

    show(registration.invite(source, url, others or [], match_by, timedelta(hours=hours)), as_json)


@lti_app.command("settings")
def tool_settings(source: SourceOption, as_json: JsonOption = False) -> None:
    """Print what to enter in the LMS when registering by hand."""
    from services.flows.lti import registration

    show(registration.tool_settings(source), as_json)


@lti_app.command("add")
def add_platform(
    source: SourceOption,
    url: SiteOption,
    client_id: Annotated[str, typer.Option(metavar="ID")],
    deployment_id: Annotated[str, typer.Option(metavar="ID")],
    issuer: Unusual = None,
    auth_url: Unusual = None,
    token_url: Unusual = None,
    jwks_url: Unusual = None,
    others: AlsoOption = None,
    match_by: MatchOption = MatchBy.ID,
    as_json: JsonOption = False,
) -> None:
    """Register a deployment by hand, or update one."""
    from services.flows.lti import registration

    ids = {"issuer": issuer, "client_id": client_id, "deployment_id": deployment_id}
    urls = {"auth_url": auth_url, "token_url": token_url, "jwks_url": jwks_url}
    show(registration.add_platform(source, url, ids | urls, others or [], match_by), as_json)


@lti_app.command("list")
def list_platforms(as_json: JsonOption = False) -> None:
    """List the registered deployments."""
    from services.flows.lti import registration

    # The id and the source lead, though a Platform has them last.
    platforms = [
        {"id": each.id, "source": each.source} | asdict(each) for each in registration.list_platforms()
    ]
    brief = ("id", "source", "issuer", "client_id", "deployment_id")
    show(platforms if as_json else [{name: each[name] for name in brief} for each in platforms], as_json)


@lti_app.command("unpin")
def unpin_platform(platform_id: IdArgument, as_json: JsonOption = False) -> None:
    """Accept launches from every installation of a Canvas key, and not from one deployment only."""
    from services.flows.lti import registration

    registration.unpin_platform(platform_id)
    show({"unpinned": platform_id}, as_json)


@lti_app.command("remove")
def remove_platform(platform_id: IdArgument, as_json: JsonOption = False) -> None:
    """Stop accepting a deployment's launches."""
    from services.flows.lti import registration

    registration.remove_platform(platform_id)
    show({"removed": platform_id}, as_json)


@lti_app.command("roster")
def fetch_roster(source: SourceOption, course: CourseOption, as_json: JsonOption = False) -> None:
    """Fetch a course's roster now."""
    from services.flows import course_settings
    from services.flows.lti import rosters

    show(rosters.sync(course_settings.get_course(source, course)), as_json)


@lti_app.command("rotate-key")
def rotate_key(
    now: Annotated[
        bool, typer.Option("--now", help="Withdraw the earlier keys at once, as after a leak.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Publish a new signing key, which takes over a day later."""
    from services.flows.lti import signing_keys

    show(signing_keys.rotate(at_once=now), as_json)


@channel_app.command("messages")
def set_messenger(
    source: SourceOption,
    url: SiteOption,
    token: Annotated[
        str,
        typer.Option(
            prompt=True, hide_input=True, envvar="RECOURSE_LMS_TOKEN", help="The sending account's API token."
        ),
    ],
    as_json: JsonOption = False,
) -> None:
    """Send a source's digests and messages through its Moodle or Canvas, or replace the token."""
    from services.flows.outbound import channels

    show(channels.set_messenger(source, url, token), as_json)


@channel_app.command("test")
def send_test(
    source: SourceOption,
    to: Annotated[str, typer.Option(metavar="ID", help="The LMS's numeric id of a user, such as your own.")],
    as_json: JsonOption = False,
) -> None:
    """Send one message on each of a source's channels to Moodle or Canvas, to check that it works."""
    from services.flows.outbound import channels

    channels.send_test(source, to)
    show({"sent_to": to}, as_json)


@channel_app.command("webhook")
def set_webhook(
    source: SourceOption,
    url: Annotated[str, typer.Option("--url", metavar="URL", help="The receiver's address.")],
    as_json: JsonOption = False,
) -> None:
    """Post each new plan to an address, or give that address a new secret. The secret is shown only now."""
    from services.flows.outbound import channels

    show(channels.set_webhook(source, url), as_json)


@channel_app.command("list")
def list_channels(as_json: JsonOption = False) -> None:
    """List the channels."""
    from services.flows.outbound import channels

    show(channels.list_channels(), as_json)


@channel_app.command("disable")
def disable_channel(channel_id: IdArgument, as_json: JsonOption = False) -> None:
    """Turn a channel off. `enable`, or setting it up again, turns it on."""
    from services.flows.outbound import channels

    channels.set_disabled(channel_id, disabled=True)
    show({"disabled": channel_id}, as_json)


@channel_app.command("enable")
def enable_channel(channel_id: IdArgument, as_json: JsonOption = False) -> None:
    """Turn a channel on again."""
    from services.flows.outbound import channels

    channels.set_disabled(channel_id, disabled=False)
    show({"enabled": channel_id}, as_json)


@deliveries_app.command("failed")
def failed_deliveries(
    source: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    course: Annotated[str | None, typer.Option(metavar="ID")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 100,
    as_json: JsonOption = False,
) -> None:
    """List what failed, what may not have arrived, and what is being retried."""
    from services.flows.outbound import channels

    found = up_to(partial(channels.troubled_deliveries, source, course), limit)
    brief = ("id", "source", "course", "kind", "state", "error")
    show(found if as_json else [{name: getattr(each, name) for name in brief} for each in found], as_json)


@deliveries_app.command("resend")
def resend(
    delivery_id: Annotated[int | None, typer.Argument(metavar="[ID]")] = None, as_json: JsonOption = False
) -> None:
    """Send one delivery again, or all that certainly failed. An uncertain one needs its id."""
    from services.flows.outbound import channels

    show({"queued": channels.resend(delivery_id)}, as_json)


@app.command()
def reencrypt(as_json: JsonOption = False) -> None:
    """Encrypt every stored secret with the present RECOURSE_SECRET_KEY."""
    from services.flows.outbound import channels

    show({"secrets": channels.reencrypt()}, as_json)
