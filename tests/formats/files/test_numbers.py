import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autorig.formats.files.numbers import decimal_marks, parse_number, read_numbers
from autorig.formats.files.spelling import padded_rows_text, rows_text


def test_numbers_are_as_short_as_they_can_be():
    assert rows_text(np.array([[0, -1.5, 100], [0.001, -0.0001, 9.9996]]), 3) == b"0 -1.5 100\n0.001 0 10\n"
    assert rows_text(np.array([[-1, 0, 1020]])) == b"-1 0 1020\n"


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-1e4, 1e4) | st.floats(-1e20, 1e20), min_size=1), st.integers(0, 6))
def test_numbers_come_back_to_the_last_decimal(numbers, decimals):
    text = rows_text(np.array(numbers)[:, None], decimals).decode()
    np.testing.assert_allclose(read_numbers(text), numbers, rtol=1e-14, atol=0.5001 * 10**-decimals)


@pytest.mark.parametrize(
    "word, others, value",
    [
        ("1,234", "0.5", 1234),
        ("1,234", "0,5", 1.234),
        ("1,234", "1.000,5", 1.234),
        ("1,234", "1,000,000 2.5", 1234),
        ("1.234", "0,5", 1234),
        ("1.234", "7", 1.234),
        ("0,234", "", 0.234),
        ("(1,234.5)", "", -1234.5),
        ("1 234,5-", "", -1234.5),
        ("\u22121e3", "", -1000),
    ],
)
def test_a_number_is_read_in_the_light_of_the_others(word, others, value):
    assert parse_number(word, decimal_marks(others.split())) == value


@pytest.mark.parametrize("word, fault", [("1,234", "thousands"), ("1e999", "too large"), ("1,2,3", "not a number")])
def test_a_doubtful_number_is_refused(word, fault):
    with pytest.raises(ValueError, match=fault):
        parse_number(word, decimal_marks(["7", "2,345"]))


@pytest.mark.parametrize("decimals", [0, 4, 6])
@pytest.mark.parametrize("largest", [99_999, 100_000])
def test_many_numbers_are_spelled_as_a_few_are(decimals, largest):
    table = np.random.default_rng(0).integers(-largest, largest, (40_000, 3)) / 10**decimals
    table[0] = np.array([-largest, 0, largest]) / 10**decimals
    assert rows_text(table, decimals) == b"".join(rows_text(some, decimals) for some in np.split(table, 50))


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.floats(-1e4, 1e4) | st.integers(-(10**7), 10**7).map(lambda whole: (whole + 0.5) / 1e6), min_size=1),
    st.sampled_from([0.0, -0.0, -1e-9, 0.0078125, 2.2e9, 1e20, np.inf, np.nan]),
)
def test_padded_numbers_are_spelt_as_python_does(numbers, other):
    wanted = "".join(f"{number:.6f} {other:.6f}\n" for number in numbers)
    assert padded_rows_text(np.array([numbers, [other] * len(numbers)]).T, 6).decode() == wanted
