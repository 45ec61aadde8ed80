"""Sending on a channel for messages: the LMS's own API with an operator's token, or our plugin."""

from dataclasses import dataclass

from sqlalchemy import Connection

from services.core.deliveries import Channel
from services.core.language import _
from services.core.vault import decrypt
from services.lms import vendor_of
from services.lms.http import TransientError
from services.lms.messaging import messenger_of
from services.lms.vendor import Message, Messenger
from services.store.inbound import plugin_sites
from services.store.outbound import channels, outbox


@dataclass(frozen=True)
class Inbox:
    """All that sending needs, so that the call itself holds no database connection."""

    messenger: Messenger
    url: str
    encrypted_token: bytes | None  # None once the last secret that the plugin used has expired

    def send(self, message: Message) -> None:
        if self.encrypted_token is None:
            raise TransientError(
                _("Recourse's address has changed. Ask your administrator to update it in the plugin.")
            )
        self.messenger.send(self.url, decrypt(self.encrypted_token), message)


def find_user_id(db: Connection, source_kind: str, person_id: int) -> str | None:
    """Return the number by which the source's LMS addresses a person, if we know it."""
    messenger = messenger_of(vendor_of(source_kind))
    return outbox.user_id(db, person_id, from_lti_subject=messenger.lti_subject_is_user_id)


def load_inbox(db: Connection, source_id: int, channel: Channel) -> Inbox:
    vendor = vendor_of(channels.source_kind(db, source_id))
    if vendor.plugin and channel.kind == channels.PLUGIN:
        return Inbox(vendor.plugin.messenger, channel.url, plugin_sites.find_encrypted_key(db, source_id))
    return Inbox(messenger_of(vendor), channel.url, channels.secret(db, channel.id))
