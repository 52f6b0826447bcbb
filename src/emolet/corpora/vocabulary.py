"""Typed words: which spellings are the same, and which mean nothing, a number, an emotion or a person."""

import re
import unicodedata
from decimal import Decimal

NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?"
SPEAKER = (
    "speaker|spe?a?kr?|talker|actor|actress|participant|informant|person|voice|"
    "sprecher(in)?|proband|locuteur|locutor|hablante|parlante|spreker"
)

# NUL, the zero-width space, the marks of direction and the byte-order mark.
_INVISIBLE = dict.fromkeys((0x0000, 0x200B, 0x200E, 0x200F, 0xFEFF))
# Without spaces and punctuation, so `n.a.`, `<NA>` and `?` are among them.
_NOTHING = re.compile(
    r"|n[ad]|nan|null|nil|\\n|unk|unkn|unkown|(speaker|spk)?unknown(speaker)?|undefined|unspecified|"
    r"unidentified|unlabell?ed|unassigned|missing|empty|blank|tb[ad]|todo|xxx+|nodata|nolabel|"
    r"not(available|applicable|known|given|set|specified)|unbekannt|inconnue?|desconocid[oa]|"
    r"#(na|ref!|value!|name|div0!|num!|null!|nv|spill!)"
)
# These can be classes, but not one person. Programs write negative numbers for ids that they lack.
_NOBODY = re.compile(r"none|anon(ymous)?|others?|various|multiple|mixed|-(1|9+)([.,]0+)?")

_EMOTION = re.compile(
    r"ang(er|ry)?|hap(py|piness)?|sad(ness)?|neu(tral(ity)?)?|fear(ful)?|disgust(ed)?|surprised?|calm|"
    r"bored(om)?|joy(ful)?|excite(d|ment)|frustrat(ed|ion)|anxi(ous|ety)|contempt|positive|negative|"
    r"annoyed|upset|stress(ed)?|amused|sleepy|(dis|un)?satisfied|unhappy|afraid|scared|tired|relaxed|"
    r"wut|wütend|ärger|freude|trauer|traurig|angst|ekel|langeweile|colère|joie|tristesse|peur|neutre|"
    r"ira|alegr[ií]a|tristeza|miedo|neutro|rabbia|gioia|paura"
)
# Forms of one word only. Whether calm is neutral, or excited is happy, is for the user to say.
_ADJECTIVES = {
    "anger": "angry",
    "anxiety": "anxious",
    "boredom": "bored",
    "calmness": "calm",
    "contempt": "contemptuous",
    "disgust": "disgusted",
    "excitement": "excited",
    "fear": "fearful",
    "frustration": "frustrated",
    "happiness": "happy",
    "neutrality": "neutral",
    "sadness": "sad",
    "surprise": "surprised",
}
# `Q1` to `Q4` are the quadrants of valence and arousal, and `01_low` is a numbered class.
_CLASS = r"class|label|cat|cluster|level|type|grade|q[1-4]$|\d+[\W_]*[^\W\d_]{2,}\D*$"
_CODE = re.compile(rf"(?!{_CLASS})\D*\d.*|({SPEAKER}|subject)[ _-].*")
_FIRST_NAME = re.compile(
    "adam|ahmed|alex|ali|alice|amy|ana|andrea|andreas|ann|anna|anne|ben|bob|carl|carla|carlos|carol|"
    "charlie|chen|chris|clara|dan|daniel|dave|david|dora|elena|emily|emma|eric|erin|eva|eve|fatima|frank|"
    "george|hannah|hans|ivan|jack|james|jan|jane|joe|john|jose|juan|julia|kate|laura|lea|lena|li|lisa|"
    "lucas|luis|maria|marie|martin|mary|max|mia|michael|mike|mohammed|nina|olga|omar|paul|pedro|peter|"
    "pierre|priya|raj|robert|sam|sara|sarah|sofia|sophie|susan|thomas|tim|tom|wei|yuki"
)


def tidy(text: str) -> str:
    """`text` without invisible characters and extra spaces, in Unicode's composed form."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def fold_case(text: str) -> str:
    """`text` as `tidy` gives it, and without letter case."""
    return tidy(text).casefold()


def plain_number(text: str) -> str:
    """`3` for `3.0` and `3,0`, which programs make of it. Other text stays as it is."""
    whole = re.fullmatch(r"(-?\d+)[.,]0+", text)
    return whole[1] if whole else text


def class_key(label: str) -> str:
    """A key that is the same for all spellings of one class, such as `Sad` and `sad`, or `3` and `3.0`."""
    return plain_number(fold_case(label))


def common_name(label: str) -> str:
    """The name under which corpora share a class: `angry` for `Anger`."""
    return _ADJECTIVES.get(class_key(label), class_key(label))


def words(name: str) -> list[str]:
    """The words and numbers of a header or a file's name: `SpkrID_2` has spkr, id and 2."""
    return re.findall(r"[^\W\d_]+|\d+", fold_case(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))


def loose(name: str) -> str:
    """The same for all names that could mean one thing: `3` and `03`, or `Spk_01` and `spk 1`."""
    if re.fullmatch(NUMBER, name):
        return str(Decimal(name.replace(",", ".")).normalize())
    parts = re.findall(r"\d+|[^\d\s_.,-]+", fold_case(name))
    return " ".join(part.lstrip("0") or "0" for part in parts) or name


def is_placeholder(text: str, role: str = "speaker") -> bool:
    """Whether `text` stands for a value that is not known. `None` does not in the role of a label."""
    if text == "NaT" or _NOTHING.fullmatch(
        re.sub(r"[-\u2010-\u2015\s?._/*<>()\[\]{}'\"]", "", fold_case(text))
    ):
        return True
    return role != "label" and bool(_NOBODY.fullmatch(fold_case(text)))


def emotions_in(name: str) -> set[str]:
    """The words in a name that are emotions, in English or a few other languages."""
    return set(filter(_EMOTION.fullmatch, words(name)))


def look_like_people(names: set[str]) -> bool:
    """Whether most `names` are codes such as `F03`, or two and a fair share are common first names."""
    codes = sum(bool(_CODE.fullmatch(fold_case(name))) and not emotions_in(name) for name in names)
    first_names = sum(any(map(_FIRST_NAME.fullmatch, words(name))) for name in names)
    return codes > len(names) / 2 or first_names >= max(2, len(names) / 4)
