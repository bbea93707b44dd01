"""Derives inflected forms and elided forms from attested words."""

import re
from collections.abc import Container, Mapping, Sequence

from language_rules import Derivation

# For each language, a lemma's suffix and the suffixes that replace it.
# Literary tenses are left out, since messages do not use them.
_INFLECTION_SUFFIXES = {
    "de": {
        "en": "e st est t et te ete test etest ten eten tet",
        "ln": "le lst lt lte ltest lten",
        "rn": "re rst rt rte rtest rten",
        "e": "em en er es",
        "": "e em en er es n s in innen",
    },
    "fr": {
        "er": "e es ent ez ons eons ais ait aient eais eait eaient ions iez ant eant é ée és ées "
        "erai eras era erons erez eront erais erait erions eriez eraient",
        "ir": "is it i ie ies isse isses issent issons issez issais issait issaient issions issiez "
        "issant irai iras ira irons irez iront irais irait irions iriez iraient",
        "re": "s e es ent ez ons ais ait aient ions iez ant u ue us ues "
        "rai ras ra rons rez ront rais rait rions riez raient",
        "eux": "euse euses",
        "eur": "euse euses rice rices",
        "if": "ive ives",
        "al": "aux",
        "": "s x e es le les ne nes",
    },
}
# The probability of an unattested form relative to its lemma. An estimate, not tuned.
_INFLECTION_FACTOR = 0.02
# The French subtitle counts omit words below 1.4e-7, so an unattested form is rarer than that.
_MAX_INFLECTION_PROBABILITY = 1e-7

# By French verb suffix, the letters of the elided words that can precede such a form.
_VERB_ELISIONS = {
    "er ir re": "dlmts",
    "e": "jnlmts",
    "ais erai erais irai irais": "jnlt",
    "ait era erait ira irait it ent aient eront eraient iront": "nlmts",
    "es ez eras erez iez": "nlm",
    "ons ions erons": "nl",
}
_IMPERFECT_SUFFIXES = ("ait", "eait", "issait")
# Common verbs that take no object pronoun. Model-labelled.
_INTRANSITIVE_VERBS = (
    "aboutir accéder acquiescer adhérer agoniser aller atterrir emménager empirer enquêter entrer "
    "errer exceller exister expirer hésiter hiberner insister intervenir émaner émerger émigrer "
    "éternuer évoluer œuvrer"
)
# A vowel, or the start of a common word whose h is mute.
_ELIDING_WORD = re.compile(
    "(?!onz|ou[ai])([aeiouâéèêîœ]...|h(abi|aleine|allu|armo|éb[eé]|éli|émi|émo|erb|érit|éro[iï]"
    "|ésit|eur(?!t)|ipp|ist|iver|omm|omo|onn|ono|ôpi|or[ailmort]|os|ôte|uile|uître|um(?!e[rz])|y))"
)
# The probability of an elided form relative to the word alone. Estimates, not tuned.
_ELISION_FACTORS = dict.fromkeys("dlj", 1 / 10) | dict.fromkeys("mnst", 1 / 40)

# The probability of an Italian elided form relative to the noun alone. Estimates, not tuned.
_ITALIAN_ELISION_FACTORS = {
    "l": 0.3,
    "un": 0.15,
    "dell": 0.05,
    "all": 0.04,
    "nell": 0.02,
    "dall": 0.015,
    "sull": 0.01,
}
# The singular suffixes of Italian nouns, each with its plural suffixes.
_ITALIAN_PLURAL_SUFFIXES = {"io": "i", "o": "i hi", "a": "e he", "e": "i", "à": "à"}
_ITALIAN_FEMININE_SUFFIXES = ("a", "à", "ione", "trice", "udine", "agine")
_ITALIAN_VERB_SUFFIX = re.compile("[aei]r(l[oae]|ne|à|e)$|[aei]te$|ebbe$|sse$|sce$")
# A stem that takes both -o and -a is usually of an adjective or a verb. Estimates, not tuned.
_ITALIAN_AMBIGUITY_FACTOR = 0.1
_MAX_SINGULAR_TO_PLURAL_RATIO = 10


def apply_derivations(
    derivations: Sequence[Derivation], frequencies: Mapping[str, float], dictionary: Container[str]
) -> dict[str, float]:
    """Return the words of `dictionary` whose frequency `derivations` raise, with that frequency."""
    derived: dict[str, float] = {}
    for derivation in derivations:
        pattern = re.compile(derivation["pattern"])
        for word in filter(pattern.search, frequencies):
            form = pattern.sub(derivation["replacement"], word)
            frequency = derivation["factor"] * frequencies[word]
            if frequency > derived.get(form, frequencies.get(form, 0)) and form in dictionary:
                derived[form] = frequency
    return derived


def derive_inflections(
    language: str, probabilities: Mapping[str, float], dictionary: Container[str]
) -> dict[str, float]:
    """Return the regular inflections of the words in `probabilities`, with their probabilities.

    The suffix rules overgenerate, so a form is kept only if `dictionary` has it in lower case.
    """
    inflections: dict[str, float] = {}
    for lemma_suffix, suffix_list in _INFLECTION_SUFFIXES[language].items():
        suffixes = suffix_list.split()
        for lemma, lemma_probability in probabilities.items():
            stem = lemma.removesuffix(lemma_suffix)
            if lemma.endswith(lemma_suffix) and len(stem) >= 3:
                probability = min(
                    _INFLECTION_FACTOR * lemma_probability, _MAX_INFLECTION_PROBABILITY
                )
                for form in (stem + suffix for suffix in suffixes):
                    if form.lower() in dictionary:
                        inflections[form] = max(probability, inflections.get(form, 0))
    return inflections


def derive_elided_forms(probabilities: Mapping[str, float]) -> dict[str, float]:
    """Return forms such as "l'école" for the French words in `probabilities`.

    The tokenizer keeps such a form as one token, whereas the subtitle counts split it.
    """
    forms: dict[str, float] = {}
    for word in filter(_ELIDING_WORD.match, probabilities):
        prefixes, probability = _infer_elision_prefixes(word, probabilities)
        forms |= {f"{prefix}'{word}": probability * _ELISION_FACTORS[prefix] for prefix in prefixes}
    return forms


def derive_italian_elided_forms(
    probabilities: Mapping[str, float], dictionary: Container[str]
) -> dict[str, float]:
    """Return forms such as "dell'amico" for the singular nouns and adjectives in `probabilities`.

    The tokenizer keeps such a form as one token, whereas the subtitle counts split it.
    """
    forms = {}
    for word in filter(re.compile("[aeou]...|i[^aeou]..").match, probabilities):
        probability = _estimate_italian_noun_probability(word, probabilities)
        for prefix, factor in _ITALIAN_ELISION_FACTORS.items() if probability else ():
            is_grammatical = prefix != "un" or word.endswith(_ITALIAN_FEMININE_SUFFIXES)
            if is_grammatical and (form := f"{prefix}'{word}") in dictionary:
                forms[form] = factor * probability
    return forms


def _estimate_italian_noun_probability(word: str, probabilities: Mapping[str, float]) -> float:
    """Return the probability of `word` as a singular noun, which that of its plural bounds."""
    suffix = next(filter(word.endswith, _ITALIAN_PLURAL_SUFFIXES), None)
    if suffix is None or _ITALIAN_VERB_SUFFIX.search(word):
        return 0
    stem = word.removesuffix(suffix)
    if suffix == "e" and probabilities.get(stem.removesuffix("h") + "a", 0) > 0:
        return 0  # A feminine plural.
    plural = max(
        probabilities.get(stem + end, 0) for end in _ITALIAN_PLURAL_SUFFIXES[suffix].split()
    )
    is_ambiguous = all(stem + end in probabilities for end in "oa")
    factor = _ITALIAN_AMBIGUITY_FACTOR if is_ambiguous else 1
    return factor * min(probabilities[word], _MAX_SINGULAR_TO_PLURAL_RATIO * plural)


def _infer_elision_prefixes(word: str, probabilities: Mapping[str, float]) -> tuple[str, float]:
    """Return the letters that can precede `word`, and its probability in that part of speech."""
    for suffixes, prefixes in _VERB_ELISIONS.items():
        for suffix in filter(word.endswith, suffixes.split()):
            stem = word.removesuffix(suffix)
            infinitives = [stem + end for end in ("er", "ir", "re") if stem + end in probabilities]
            if infinitives and any(stem + end in probabilities for end in _IMPERFECT_SUFFIXES):
                if infinitives[0] in _INTRANSITIVE_VERBS.split():
                    prefixes = re.sub("[lmst]", "", prefixes)
                # The infinitive bounds a form that is mostly a noun, such as "armes".
                return prefixes, min(probabilities[word], probabilities[infinitives[0]])
    if re.search("(?<!t)ée?s?$|(i|ai[st]|ra|ras|on[st]|ez)$", word) and "tion" not in word:
        return "", 0  # A participle or an irregular verb.
    if (match := re.fullmatch("(.+?)(é|e|ée)s?", word)) and f"{match[1]}er" in probabilities:
        return "", 0  # A form of a rare verb.
    if f"{word}s" in probabilities:
        return "ld", probabilities[word]
    return "d" if word.endswith("s") and word[:-1] in probabilities else "", probabilities[word]
