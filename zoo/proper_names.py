"""Lists the forenames, surnames and place names of a lexicon."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import word_sources
from language_rules import load_language_rules
from spelling import load_dictionary

# In a language's own countries, cities are read from 15,000, the minimum in the file.
_MIN_FOREIGN_CITY_POPULATION = 500_000


def list_proper_names(language: str, name_directory: Path) -> list[str]:
    """Return the words of person and place names, in the script of `language`.

    If the language has a Hunspell dictionary, it must accept a name from another country. The
    others are English spellings, such as "Moscow", or are too rare to displace an inflected form.
    """
    rules, dictionary = load_language_rules(language), load_dictionary(language)
    country_codes = rules.country_codes.split()
    names = [*_read_person_names(language, name_directory), *_read_place_names(language)]
    words = {
        word
        for name, country_code in names
        for word in re.split("[ -]", name)
        if word.istitle() or word.startswith("IJ")
        if country_code in country_codes or not rules.hunspell_dictionaries or word in dictionary
    }
    if language == "ru":  # The Cyrillic names are in many languages.
        news_words = word_sources.read_prose_probabilities(language)
        words = {word for word in words if word.lower() in news_words}
    return sorted(words)


def _read_person_names(language: str, directory: Path) -> Iterator[tuple[str, str]]:
    """Yield each name in the CSV files of `directory`, with its country code."""
    column = "Localized Name" if language == "ru" else "Romanized Name"
    for path in sorted(directory.glob("*.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                yield row[column].replace("\u0301", ""), row["Country"]  # Without stress marks.


def _read_place_names(language: str) -> Iterator[tuple[str, str]]:
    """Yield GeoNames' cities with country codes. English also gets countries and US states."""
    country_codes = load_language_rules(language).country_codes.split()
    for city in word_sources.read_geonames_table("cities15000"):
        country_code = city["countrycode"]
        if country_code in country_codes or city["population"] >= _MIN_FOREIGN_CITY_POPULATION:
            names = city["alternatenames"] if language == "ru" else [city["name"]]
            yield from ((name, country_code) for name in names)
    for table in ("countries", "us_states") if language == "en" else ():
        yield from ((place["name"], "") for place in word_sources.read_geonames_table(table))
