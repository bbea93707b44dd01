"""The words that the presets know and block."""

import pytest
from installed_presets import get_known_words, load_model

from keras_nplm.models.pruning import prune_bundle


@pytest.mark.parametrize(
    ("preset", "debris"),
    [
        ("en", "XxjerseyxgirlxX theTaliban CONT'D SWANN SATTLER GRANT SPARROW"),
        ("en", "i i'll i'm sunday american youtube"),
        ("en_tiny", "XxjerseyxgirlxX theTaliban CONT'D SWANN SATTLER SPARROW"),
        ("de", "fxn Bosten Fluzeug"),
        ("fr", "Pouhiou d'Enguerrand motdepasse"),
        *((name, "Tatoeba Muiriel Yanni") for name in ("es", "pt", "it", "nl")),
        ("ru", "Татоэба Фадель"),
    ],
)
def test_corpus_debris_cannot_be_suggested(preset, debris):
    vocabulary = load_model(preset).vocabulary
    assert not any(map((vocabulary.get_word_counts() | vocabulary.lexicon).get, debris.split()))


def test_pruning_keeps_the_emoji_keywords_and_the_block_list():
    bundle = load_model("en_tiny").bundle
    vocabulary = prune_bundle(bundle, 100).vocabulary
    assert vocabulary.emoji_keywords["pizza"] == ["🍕"]
    assert {"kill yourself", "=Hitler"} <= set(vocabulary.blocked)


@pytest.mark.parametrize(
    ("preset", "expected_count", "expected_words"),
    [
        ("en", 100_000, "thx btw lol priya omar landlord's skokie corkscrews cocktails"),
        ("en_tiny", 40_000, "thx btw lol priya omar porcupine"),
        ("de", 100_000, "vllt omar winterjacke blumenerde sonnenschirmen größe"),
        ("fr", 100_000, "mdr tkt omar t'héberger l'hôpital sœur applaudiras"),
        ("es", 100_000, "jaja porfa lucía whatsapp dámelo llegarías"),
        ("pt", 100_000, "kkkk vc beatriz whatsapp cafezinho chegaríamos"),
        ("it", 60_000, "cmq giulia whatsapp dirglielo arriveresti"),
        ("nl", 60_000, "ff sanne whatsapp berichtje fietsten"),
        ("ru", 100_000, "щас наташи телеграм подъезда опоздаешь"),
    ],
)
def test_known_words_include_slang_names_and_rare_forms(preset, expected_count, expected_words):
    assert len(get_known_words(preset)) >= expected_count
    assert set(expected_words.split()) <= get_known_words(preset)


@pytest.mark.parametrize(
    ("preset", "misspellings"),
    [
        ("en", "dont thats im cant whats alot adn fpr latr"),
        ("en_tiny", "dont thats im cant whats alot adn fpr latr"),
        ("de", "uber ueber fuer strasse groesse fuss weiss daß"),
        ("fr", "ca etre deja tres ecole soeur cest jai peutetre"),
        ("es", "tambien despues manana aqui"),
        ("pt", "nao voce tambem amanha"),
        ("it", "perche piu gia cosi"),
    ],
)
def test_misspellings_are_not_known(preset, misspellings):
    misspellings += " becuase definately teh recieve tommorow thankyou garnicht udn"
    assert not get_known_words(preset) & set(misspellings.split())


@pytest.mark.parametrize(
    ("preset", "offensive_words"),
    [
        ("en", "fuckups gobshite gangbanged spazzes"),
        ("de", "Arschgeigen Scheißkerle abkackst Pornofilmen"),
        ("fr", "emmerderaient t'emmerdes jouirions"),
    ],
)
def test_rare_offensive_inflections_are_not_known(preset, offensive_words):
    assert not get_known_words(preset) & set(offensive_words.lower().split())


@pytest.mark.parametrize(
    ("preset", "ordinary_words"),
    [
        ("es", "negro coger concha cono pollo pedazo disputa computadora folleto cojín"),
        ("es", "mariquita sexo"),
        ("pt", "pau comer pinto saco cerveja negro rapariga computador mofo cuidado porreiro"),
        ("pt", "veado"),
        ("it", "bimbo pesce regina scopo chiave tromba finocchio fico cazzuola puttanesca"),
        ("it", "cornetto tetto"),
        ("nl", "dik hoe kont hoera negeren kanker douche nicht schatje aftrekken piste knikker"),
        ("ru", "хлеба тебя рубля оскорблять страхуй сукно жидкость блин хрен команда мандарин"),
        ("ru", "педикюр"),
    ],
)
def test_ordinary_words_that_resemble_offensive_ones_are_not_blocked(preset, ordinary_words):
    assert not list(filter(load_model(preset).vocabulary.is_blocked, ordinary_words.split()))
