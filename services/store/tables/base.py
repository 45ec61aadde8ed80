"""The metadata that all tables share, and the columns that they repeat."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Column, DateTime, ForeignKey, Identity, MetaData, func

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "ck": "%(table_name)s_%(constraint_name)s_check",
    }
)

Moment = DateTime(timezone=True)


def identity() -> Column[int]:
    return Column("id", BigInteger, Identity(), primary_key=True)


def belongs_to(name: str, table: str, *, nullable: bool = False, **options: Any) -> Column[int]:
    """A reference whose row goes when its owner does."""
    return Column(
        name, BigInteger, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=nullable, **options
    )


def stamp(name: str) -> Column[datetime]:
    return Column(name, Moment, nullable=False, server_default=func.now())
