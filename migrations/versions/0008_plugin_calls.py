"""Store what launches from the plugin's menu and notes through the plugin need."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    # A row does not say which secret its key came from. The plugin's next batch stores it again.
    op.execute("DELETE FROM plugin_sites")
    op.drop_constraint("plugin_sites_pkey", "plugin_sites")
    secret = sa.ForeignKey("source_secrets.digest", ondelete="CASCADE")
    op.add_column("plugin_sites", sa.Column("secret_digest", sa.LargeBinary(), secret, nullable=False))
    op.create_primary_key("plugin_sites_pkey", "plugin_sites", ["secret_digest"])
    op.create_table(
        "used_launches",
        sa.Column("digest", sa.LargeBinary(), primary_key=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index("used_launches_expires_at_idx", "used_launches", ["expires_at"])

    op.alter_column("channels", "secret", nullable=True)
    op.drop_index("channels_messenger_idx")
    op.create_index(
        "channels_messenger_idx",
        "channels",
        ["source_id", "kind"],
        unique=True,
        postgresql_where=sa.text("kind <> 'webhook'"),
    )
    op.add_column("deliveries", sa.Column("sender", sa.Text()))
