"""What a form says when it is saved, and when it is refused."""

import pytest

from services.cli.shared import show
from tests.support.pages import upload

DATES = {"start": "2026-03-02", "end": "2026-06-01", "timezone": "Asia/Tokyo"}


def faults(page):
    fields = page.soup.select("[aria-invalid]")
    return {field["name"]: page.soup.find(id=field["aria-describedby"]).text for field in fields}


def test_a_form_says_what_it_saved_and_only_once(today):
    for tab, button, fields, saved in [
        ("Set-up", "Save dates", DATES, "Saved the dates: 2 Mar 2026 to 1 Jun 2026, in Asia/Tokyo."),
        ("Set-up", "Save threshold", {"threshold": "0.3"}, "Saved the threshold: 30%."),
        ("Set-up", "Save choices", {"locked": ["quiz"]}, "Saved 1 thing that group plans may not ask for."),
        ("Set-up", "Turn self-service on", {}, "Self-service is now on."),
        ("Follow-up", "Save limit", {"days": "9"}, "Saved the days between notes: 9."),
    ]:
        page = today.follow(tab)
        assert saved in page.press(button, **fields).text
        assert "Nothing was changed" in page.press(button, **fields).text


@pytest.mark.parametrize(
    ("tab", "button", "typed", "field", "cause"),
    [
        ("Set-up", "Save dates", DATES | {"end": "2026-01-01"}, "end", "must come after the first"),
        ("Set-up", "Save dates", DATES | {"start": "soon"}, "start", "Enter a date"),
        ("Follow-up", "Save limit", {"days": "99"}, "days", "at most 28"),
        ("Ada", "Keep note", {"text": "<b>" * 2000}, "text", "Write at most"),
        ("Ada", "Record referral", {"text": "  "}, "text", "Say why"),
    ],
)
def test_a_fault_is_beside_its_field_and_what_was_typed_stays(today, tab, button, typed, field, cause):
    refused = today.follow(tab).press(button, **typed)
    assert refused.status == 400 and "Nothing was saved." in refused.text
    assert list(faults(refused)) == [field] and cause in faults(refused)[field]
    assert {name: refused.form(button)[1][name][0] for name in typed} == typed


def test_a_file_that_is_too_large_is_refused_beside_its_field_and_left_unread(today):
    refused = upload(today, "answers", "x" * 21 * 2**20)
    assert refused.status == 413 and "up to 20 MB" in faults(refused)["file"]

    # There is no body to read here, so only its stated length can have had it refused.
    stated = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": str(2**30)}
    assert 'id="fault-file"' in today.http.post(refused.url, headers=stated).text
    assert today.http.post(refused.url, headers=stated | {"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_commands_print_tables_and_no_python(capsys):
    show(
        {"ids": ["a", "b"], "rows": [{"name": "x", "range": (1, 2)}, {"name": "y", "by": {"k": [3, 4]}}]},
        False,
    )
    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [
        ["ids:", "a,", "b"],
        [],
        ["rows:"],
        ["name", "range", "by"],
        ["x", "1,", "2", "-"],
        ["y", "-", "k", "(3,", "4)"],
    ]
