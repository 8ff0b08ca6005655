"""Splitting text into the words that search compares."""

import re
import unicodedata
from collections.abc import Iterable

END = "\0"
"""The word that follows each text."""

_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]")
# Letters whose stroke or ligature Unicode does not decompose.
_PLAIN = dict(zip("øłđðħ\u0131ŧæœþ", [*"olddhit", "ae", "oe", "th"], strict=True))
# Thai, Lao, Myanmar, Khmer, kana and Han, which put no space between words.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]"
_PAIR = re.compile(f"({_UNSPACED})(?=({_UNSPACED})?)")


def words_of(text: str) -> list[str]:
    """Words without case, accents or punctuation. In a script without spaces, they are pairs of letters.

    >>> words_of("Skłodowska-Curie, Ève"), words_of("C++"), words_of("東京都")
    (['sklodowska', 'curie', 'eve'], ['c', '+', '+'], ['東京', '京都', '都'])
    """
    return all_words([text])[:-1]


def all_words(texts: Iterable[str]) -> list[str]:
    """`words_of` for many texts at once, which is far quicker. `END` follows the words of each."""
    joined = "".join([f"{text.replace(END, ' ')} {END} " for text in texts])
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", joined).casefold())
    letters = set(folded)
    folded = folded.translate({ord(letter): _simplify(letter) for letter in letters})
    if _PAIR.search("".join(letters)):
        folded = _PAIR.sub(r" \1\2 ", folded)
    return folded.split()


def _simplify(letter: str) -> str:
    category = unicodedata.category(letter)
    if _ACCENT.match(letter) and category[0] != "P":
        return ""
    if category == "Cf" and letter != "\u200b":  # Soft hyphens and joiners lie within words.
        return ""
    if letter == END or category[0] in "LNM":
        return _PLAIN.get(letter, letter)
    return f" {letter} " if category in ("So", "Sm", "Sc") else " "
