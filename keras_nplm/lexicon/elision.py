"""Derives elided forms such as "l'école" that a corpus lacks, from those that it has.

A form is a clitic ("l'") followed by a host word ("école"). The likeliest forms become entries,
which can also correct a typo. A keyboard joins any other from its parts, if it is typed exactly.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from keras_nplm.lexicon.form_parts import FormParts, normalize_weights
from keras_nplm.text.characters import Casing
from keras_nplm.text.vocabulary import Vocabulary

# A clitic precedes at least this many hosts, and this fraction of all words, which "O'" does not.
_MIN_HOST_COUNT = 3
_MIN_HOST_FRACTION = 0.002
_MIN_RARE_CLITIC_FRACTION = 0.0001  # In a language that has a frequent clitic, as for "qu'".
_MIN_HOST_LENGTH = 3  # What is shorter is a suffix, as in "it's" and "we'll".
# As many forms are derived as are attested, within these bounds. Each costs lexicon bytes.
_MIN_DERIVED_FORMS, _MAX_DERIVED_FORMS = 200, 2000
_MAX_DERIVED_WEIGHT = 0.3  # Below 1, the weight of a form that occurs once.
_SATURATION_COUNT = 20  # A more frequent word would be attested after the clitic if it could be.
_SUFFIX = slice(-3, None)
_VOWELS = "aeiou"
# These were chosen by reading French forms. Another initial begins this fraction of the hosts.
_MIN_INITIAL_FRACTION = 0.01
_MAX_CLASS_COUNT = 255
# A clitic never precedes a class of hosts that it precedes this much more rarely than by chance.
_MIN_LIFT, _PRIOR_COUNT = 0.25, 0.5


def _find_attested_forms(
    counts: Mapping[str, float], min_host_fraction: float = _MIN_HOST_FRACTION
) -> tuple[dict[str, list[str]], dict[str, float]]:
    """Return the hosts of each productive clitic, and each word's count with or without one."""
    hosts_by_clitic: defaultdict[str, list[str]] = defaultdict(list)
    word_counts: defaultdict[str, float] = defaultdict(float)
    for word, count in counts.items():
        clitic, apostrophe, host = word.rpartition("'")
        if len(host) >= _MIN_HOST_LENGTH and host.isalpha():
            word_counts[host] += count
            if clitic.islower():
                hosts_by_clitic[clitic + apostrophe].append(host)
    min_host_count = max(_MIN_HOST_COUNT, min_host_fraction * len(word_counts))
    attested = {c: hosts for c, hosts in hosts_by_clitic.items() if len(hosts) >= min_host_count}
    return attested, word_counts


def learn_elision_parts(counts: Mapping[str, float], vocabulary: Vocabulary) -> FormParts | None:
    """Return the clitics and possible hosts among `counts`, or `None` if there is no clitic.

    No clitic and host add up to a word that `vocabulary` blocks or never completes.
    """
    attested, word_counts = _find_attested_forms(counts, _MIN_RARE_CLITIC_FRACTION)
    if max(map(len, attested.values()), default=0) < max(1, _MIN_HOST_FRACTION * len(word_counts)):
        return None
    rules, strip_accents = vocabulary.block_rules, vocabulary.tokenizer.casing.strip_accents
    initials = {letter: strip_accents(letter) for letter in {word[0] for word in word_counts}}
    initial_counts = Counter(initials[host[0]] for hosts in attested.values() for host in hosts)
    min_count = _MIN_INITIAL_FRACTION * initial_counts.total()
    host_initials = {*_VOWELS, *(c for c, count in initial_counts.items() if count >= min_count)}
    hosts = normalize_weights(
        {
            word: (count + 1) / (1 + count / _SATURATION_COUNT)
            for word, count in word_counts.items()
            if initials[word[0]] in host_initials
            and not any(
                rules.is_blocked(c + word) or rules.is_uncompleted(c + word) for c in attested
            )
        }
    )

    # A clitic prefers some suffixes, as "j'" does those of verbs. A rare suffix has class 0.
    suffix_counts = Counter(map(_get_class_key, hosts)).most_common(_MAX_CLASS_COUNT)
    class_ids = {suffix: index for index, (suffix, _) in enumerate(suffix_counts, 1)}
    classes = {host: class_ids.get(_get_class_key(host), 0) for host in hosts}
    class_sizes = np.bincount(list(classes.values()), minlength=len(class_ids) + 1)
    factors = {}
    for clitic, attested_hosts in attested.items():
        attested_classes = np.array([classes[h] for h in attested_hosts if h in classes], np.int32)
        expected_counts = class_sizes * len(attested_classes) / max(1, len(hosts))
        observed_counts = np.bincount(attested_classes, minlength=len(class_sizes))
        lifts = (observed_counts + _PRIOR_COUNT) / (expected_counts + _PRIOR_COUNT)
        factors[clitic] = np.where(lifts < _MIN_LIFT, 0, lifts)
    clitics = normalize_weights({clitic: len(hosts) for clitic, hosts in attested.items()})
    return FormParts(clitics, hosts, frozenset(), classes, factors)


def _get_class_key(host: str) -> str:
    return host[_SUFFIX] if host.islower() else ""


def derive_elided_forms(counts: Mapping[str, float], casing: Casing) -> dict[str, float]:
    """Return the likeliest forms that `counts` lacks, each with a weight on its scale."""
    attested, word_counts = _find_attested_forms(counts)
    if not attested:
        return {}

    initials = {letter: casing.strip_accents(letter) for letter in {w[0] for w in word_counts}}
    host_initials = {initials[host[0]] for hosts in attested.values() for host in hosts}
    host_initials |= set(_VOWELS)
    candidates = [word for word in word_counts if initials[word[0]] in host_initials]
    initial_counts = Counter(initials[word[0]] for word in candidates)
    suffix_counts = Counter(word[_SUFFIX] for word in candidates)

    weights = {}
    for clitic, hosts in attested.items():
        base_rate = len(hosts) / len(candidates)
        host_initial_counts = Counter(initials[host[0]] for host in hosts)
        host_suffix_counts = Counter(host[_SUFFIX] for host in hosts)
        attested_keys = set(map(str.lower, hosts))
        for word in candidates:
            if word.lower() not in attested_keys:
                initial, suffix, count = initials[word[0]], word[_SUFFIX], word_counts[word]
                lift = (host_initial_counts[initial] / base_rate + 1) / (
                    initial_counts[initial] + 1
                )
                suffix_rate = (host_suffix_counts[suffix] + base_rate) / (suffix_counts[suffix] + 1)
                odds = lift * suffix_rate * count**0.5 / (1 + count / _SATURATION_COUNT)
                weights[clitic + word] = _MAX_DERIVED_WEIGHT * odds / (1 + odds)
    form_count = min(max(_MIN_DERIVED_FORMS, sum(map(len, attested.values()))), _MAX_DERIVED_FORMS)
    known_keys = {casing.fold(word) for word in counts if "'" in word}
    best = heapq.nlargest(form_count, weights, key=weights.__getitem__)
    return {form: weights[form] for form in best if casing.fold(form) not in known_keys}
