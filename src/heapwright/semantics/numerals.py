"""What `printf` writes for a known number, as glibc does in the C locale."""

from __future__ import annotations

import math
from fractions import Fraction

from heapwright.forms.formats import ABSENT

BASES = {"o": 8, "x": 16, "X": 16, "b": 2, "B": 2}


def sign(is_negative: bool, flags: str) -> str:
    return "-" if is_negative else "+" if "+" in flags else " " if " " in flags else ""


def integer(number: int, letter: str, flags: str, precision: int) -> tuple[str, str]:
    """The prefix, behind which the flag `0` puts its zeros, and the digits."""
    digits = format(abs(number), letter.replace("B", "b") if letter in BASES else "d")
    digits = "" if precision == number == 0 else digits.rjust(precision, "0")
    if letter in "di":
        return sign(number < 0, flags), digits
    if "#" in flags and letter == "o":
        return "", digits if digits.startswith("0") else "0" + digits
    return f"0{letter}" if "#" in flags and letter in BASES and number else "", digits


def real(
    value: Fraction | float, is_negative: bool, letter: str, flags: str, precision: int
) -> tuple[str, str]:
    """Likewise. A zero, an infinity or NaN is a `float`. For `%a` the value must be that of a `double`."""
    prefix, keeps_point = sign(is_negative, flags), "#" in flags
    if isinstance(value, float) and not math.isfinite(value):
        digits = "nan" if math.isnan(value) else "inf"
    elif letter in "aA":
        prefix, digits = prefix + "0x", _hexadecimal(abs(float(value)), precision, keeps_point)
    else:
        write = {"e": _scientific, "f": _fixed, "g": _general}[letter.lower()]
        digits = write(abs(Fraction(value)), 6 if precision == ABSENT else precision, keeps_point)
    return (prefix.upper(), digits.upper()) if letter.isupper() else (prefix, digits)


def _decimal(number: int) -> str:
    """`str` refuses the thousands of digits that a `long double` may have."""
    high, low = divmod(number, 10**4000)
    return _decimal(high) + str(low).zfill(4000) if high else str(low)


def _pointed(digits: str, places: int, keeps_point: bool) -> str:
    digits = digits.zfill(places + 1)
    whole = len(digits) - places
    return digits[:whole] + ("." if places or keeps_point else "") + digits[whole:]


def _fixed(size: Fraction, places: int, keeps_point: bool) -> str:
    return _pointed(_decimal(round(size * 10**places)), places, keeps_point)


def _exponent(size: Fraction, places: int) -> int:
    """The power of ten of the first digit, after rounding to so many more."""
    if not size:
        return 0
    power = math.floor(math.log10(size.numerator) - math.log10(size.denominator)) - 1
    while round(size * Fraction(10) ** (places - power)) >= 10 ** (places + 1):
        power += 1
    return power


def _scientific(size: Fraction, places: int, keeps_point: bool) -> str:
    power = _exponent(size, places)
    return f"{_fixed(size / Fraction(10) ** power, places, keeps_point)}e{power:+03}"


def _general(size: Fraction, significant: int, keeps_zeros: bool) -> str:
    places = max(significant, 1) - 1
    power = _exponent(size, places)
    text = _fixed(size, places - power, True) if -4 <= power <= places else _scientific(size, places, True)
    digits, letter, exponent = text.partition("e")
    return text if keeps_zeros else digits.rstrip("0").rstrip(".") + letter + exponent


def _hexadecimal(size: float, places: int, keeps_point: bool) -> str:
    power = max(math.frexp(size)[1] - 1, -1022) if size else 0
    significand = Fraction(size) / Fraction(2) ** power
    if places == ABSENT:
        places = (significand.denominator.bit_length() + 2) // 4
    return f"{_pointed(format(round(significand * 16**places), 'x'), places, keeps_point)}p{power:+}"
