"""The numbers that a problem's words imply, such as the 2 of "twice" or the 60 of "hour".

An equation may have these as constants. And where the text has such a number in digits too, there
is no telling which of the two an equation means.
"""

import re

from mwpbench.problem import Question

# Each pattern, with the numbers that it implies.
_WORDS = {
    r"twice|doubl\w*|pairs?|couples?|twins?|both|dual|round.?trip|back and forth|every other": (2,),
    r"hal[fv]\w*": (2, 0.5),
    r"thrice|tripl\w*|thirds?": (3,),
    r"quadrupl\w*|fourths?": (4, 0.25),
    r"quarter\w*": (4, 0.25, 25),
    r"fifths?": (5,),
    r"sixths?": (6,),
    r"eighths?": (8,),
    r"tenths?|decades?": (10,),
    r"dozens?": (12,),
    r"percent\w*|cents?|penn(?:y|ies)": (100, 0.01),
    r"dimes?": (10, 0.1),
    r"nickels?": (5, 0.05),
    r"seconds": (60, 3600),
    r"minutes?|mins?|hours?|hrs?|hourly": (60,),
    r"days?|daily": (24,),
    r"week\w*": (7,),
    r"weekdays?|work.?(?:days?|weeks?)|school days?|(?:to|through) friday": (5,),
    r"months?|monthly|years?|yearly|annual\w*": (12,),
    r"years?|yearly|annual(?:ly)?": (52, 365),
    r"feet|foot|inch(?:es)?": (12,),
    r"yards?": (3,),
    r"ounces?": (16,),
    r"centimet\w+|cm": (100,),
    r"kilo\w+|km|kg|millilit\w+|ml|thousands?": (1000,),
    r"perimeters?|diameters?|circumferences?|averages?|rectang\w+": (2,),
}
_CHINESE_WORDS = {
    "半|两|双|来回|往返|周长|直径|三角形|梯形": (2,),
    "圆|直径|半径": (3.14, 2),
    "圆锥": (3,),
    "正方形": (4,),
    "[%％]|百分|厘米": (100,),
    "千克|千米|吨|毫升": (1000,),
    "分钟|小时|秒": (60,),
    "每天|一天": (24,),
    "星期|一周|每周": (7,),
    "全年|一年|每年": (12,),
}
_PATTERNS = [
    *((re.compile(rf"\b(?:{words})\b", re.IGNORECASE), found) for words, found in _WORDS.items()),
    *((re.compile(words), found) for words, found in _CHINESE_WORDS.items()),
    (re.compile("%"), (100, 0.01)),
]


def implied_numbers(question: Question) -> set[float]:
    """The numbers that a question's words imply, with the terms of its fractions, and 1."""
    implied = {1.0}
    for pattern, numbers in _PATTERNS:
        if pattern.search(question.text):
            implied.update(map(float, numbers))
    for numeral in question.numerals:
        if numeral.kind == "fraction":
            implied.update(map(float, re.findall("[0-9]+", numeral.spelling)))
    return implied
