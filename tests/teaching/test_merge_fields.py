import pytest

from services.core.errors import InputError
from services.core.merge_fields import MergeField, escape_fields, fill_fields, find_fields, first_name_of


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("Ada Lovelace", "Ada"),
        ("Lovelace, Ada King", "Ada"),
        ("Dr. Ada Lovelace", "Ada"),
        ("Martin King, Jr.", "Martin"),
        ("ada@example.edu", None),
        ("s1234", None),
        (None, None),
    ],
)
def test_a_first_name_is_one_to_greet_with(name, first):
    assert first_name_of(name) == first


@pytest.mark.parametrize(
    ("text", "named", "unnamed"),
    [
        ("Dear {first name},\nHow are you?", "Dear Ada,\nHow are you?", "Hello,\nHow are you?"),
        ("Hi {{ First_Name }}", "Hi Ada", "Hello,"),
        ("Do come by some time, {firstname}.", "Do come by some time, Ada.", "Do come by some time."),
        (r"Is {x} in {1, 2} or \{red}?", "Is {x} in {1, 2} or {red}?", "Is {x} in {1, 2} or {red}?"),
        (escape_fields("{plan} {name"), "{plan} {name", "{plan} {name"),
    ],
)
def test_a_text_reads_well_with_a_name_and_without(text, named, unnamed):
    find_fields(text)
    assert fill_fields(text, {MergeField.FIRST_NAME: "Ada"}) == named
    assert fill_fields(text, {MergeField.FIRST_NAME: None}) == unnamed


@pytest.mark.parametrize("text", ["{frist name}", "{plans}", "Hi {first name,", "Hi first name}", "{{plan"])
def test_a_mistyped_field_is_refused(text):
    with pytest.raises(InputError, match=r"no field|braces"):
        find_fields(text)


def test_a_value_is_never_read_as_a_field():
    assert fill_fields("{name}", {MergeField.NAME: "{plan}", MergeField.PLAN: "1."}) == "{plan}"
