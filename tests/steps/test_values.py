from decimal import Decimal

from jobyard.steps.values import to_json, to_text


def test_decimals_keep_their_digits_inside_lists_and_records():
    value = [Decimal("2.50"), {"total": Decimal("12345678901234567890.12")}, "é", b"hi", None, True, 0.5]
    assert to_text(value) == '[2.50, {"total": 12345678901234567890.12}, "é", "aGk=", null, true, 0.5]'


def test_what_is_displayed_holds_no_nul_even_in_a_key():
    assert to_json({"a\0": "b\0"}) == {"a\ufffd": "b\ufffd"}
