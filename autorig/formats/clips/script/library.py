"""What every script knows without being told."""

# Partial expressions. A script's own definition of a name replaces the one here.
LIBRARY = """
animate blink
    close eyes frame 1 3 value 0 accelerate
    open eyes frame 4 8 value 0.9 decelerate
end
animate wink
    close left eye frame 1 4 value 0 smooth
    open left eye frame 8 13 value 0.9 smooth
end
animate smile
    raise corners frame 1 9 value 0.8 smooth
    raise cheeks frame 1 9 value 0.5 smooth
    lower corners frame 34 45 value 0 smooth
    raise cheeks frame 34 45 value 0 smooth
end
animate frown
    lower corners frame 1 9 value 0.8 smooth
    lower eyebrows frame 1 9 value 0.8 smooth
    raise corners frame 34 45 value 0 smooth
    raise eyebrows frame 34 45 value 0 smooth
end
animate nod
    lower head frame 1 7 value 0.35 smooth
    raise head frame 7 15 value 0 smooth
end
animate shake
    turn head left frame 1 5 value 0.2 smooth
    turn head right frame 5 12 value 0.2 smooth
    turn head left frame 12 17 value 0 smooth
end
"""

# Sounds as English spells them, in the manner of Pearce et al., and their IPA. These win over SAMPA and ARPAbet.
SPELLED_SOUNDS = {
    **{"ah": "\N{LATIN SMALL LETTER ALPHA}", "ar": "\N{LATIN SMALL LETTER ALPHA}", "a": "æ", "e": "ɛ", "er": "ɜ"},
    **{"i": "\N{LATIN LETTER SMALL CAPITAL I}", "ee": "i", "o": "ɒ", "or": "ɔ", "u": "ʊ", "oo": "u", "uu": "u"},
    **{"th": "θ", "dh": "ð", "sh": "ʃ", "zh": "ʒ", "ch": "tʃ", "j": "dʒ", "ng": "ŋ", "y": "j", "r": "ɹ", "pause": "_"},
}
