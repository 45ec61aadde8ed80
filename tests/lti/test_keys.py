from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from services.core.settings import secret_key, settings
from services.core.vault import WrongKeyError
from services.flows.lti import signing_keys
from services.flows.upkeep import background
from services.store.database import snapshot
from tests.support.lms import TOKEN


def published(service):
    return {key["kid"]: key for key in service.http.get("/lti/jwks").json()["keys"]}


def pass_hours(service, hours):
    statement = "UPDATE lti_keys SET signs_from = signs_from - :by, expires_at = expires_at - :by"
    service.sql(statement, by=timedelta(hours=hours))


@pytest.fixture
def set_keys(service, monkeypatch):
    def forget():
        settings.cache_clear()
        secret_key.cache_clear()

    def change(key, others=""):
        monkeypatch.setenv("RECOURSE_SECRET_KEY", key)
        monkeypatch.setenv("RECOURSE_OTHER_SECRET_KEYS", others)
        forget()

    yield change
    monkeypatch.undo()
    forget()


def test_racing_requests_make_one_key_and_publish_only_its_public_half(service):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: signing_keys.public_keys(), range(3)))
    [key] = published(service).values()
    assert set(key) == {"kty", "n", "e", "kid", "alg", "use"}


def test_a_new_key_is_published_before_it_signs_and_the_old_one_after(service):
    [old] = published(service)
    new = service.run("lti", "rotate-key")["kid"]
    assert (set(published(service)), signing_keys.signing_key()[0]) == ({old, new}, old)
    pass_hours(service, 24)
    assert (set(published(service)), signing_keys.signing_key()[0]) == ({old, new}, new)
    pass_hours(service, 1)
    assert set(published(service)) == {new}


def test_a_platform_that_cached_our_keys_gives_the_roster_through_a_rotation(service, lms):
    lms.register()
    lms.launch()
    lms.trust_tool_keys()
    service.run("lti", "rotate-key")
    lms.members = [{"user_id": "8", "roles": ["Learner"]}]
    assert service.run("lti", "roster", "--source", "lms", "--course", "2")["members"] == 1


def test_a_leaked_key_is_withdrawn_at_once(service):
    service.run("lti", "rotate-key")
    new = service.run("lti", "rotate-key", "--now")["kid"]
    assert (set(published(service)), signing_keys.signing_key()[0]) == ({new}, new)


def test_secrets_are_encrypted_and_their_key_rotates(service, lms, set_keys):
    old, new = "o" * 32, "n" * 32
    set_keys(old)
    service.add_source()
    lms.add_messenger()
    hooks = [lms.add_webhook()["secret"] for _ in range(2)]
    signing = signing_keys.signing_key()
    stored = str(
        service.sql("SELECT secret, earlier_secret FROM channels UNION SELECT secret, '' FROM lti_keys")
    )
    assert not any(secret in stored for secret in (TOKEN, "PRIVATE KEY", *hooks))

    set_keys(new)
    with pytest.raises(WrongKeyError, match="RECOURSE_OTHER_SECRET_KEYS"):
        service.run("reencrypt")
    set_keys(new, f"{'x' * 32} {old}")
    assert signing_keys.signing_key() == signing
    assert service.run("reencrypt") == {"secrets": 4}
    set_keys(new)
    assert signing_keys.signing_key() == signing
    assert service.run("reencrypt") == {"secrets": 4}


def test_a_plugins_key_is_checked_and_encrypted_again_like_other_secrets(service, site, set_keys):
    def unreadable():
        with snapshot() as db:
            return background.unreadable_secrets(db)

    old, new = "o" * 32, "n" * 32
    set_keys(old)
    site.post()
    set_keys(new)
    assert unreadable() == 1
    with pytest.raises(WrongKeyError):
        service.run("reencrypt")
    set_keys(new, old)
    assert service.run("reencrypt") == {"secrets": 1}
    set_keys(new)
    assert (unreadable(), site.launch().status) == (0, 200)
