"""What the presets suggest and correct."""

import pytest
from installed_presets import load_keyboard

from keras_nplm import Flag, Keyboard
from keras_nplm.presets import PRESET_NAMES

LATIN_PRESET_NAMES = [name for name in PRESET_NAMES if name != "ru"]


def get_suggested_words(preset, text):
    return [suggestion.word for suggestion in load_keyboard(preset).suggest(text)]


@pytest.mark.parametrize(
    ("preset", "text", "expected_word"),
    [
        ("en", "Thank you very ", "much"),
        ("en", "I cant", "can't"),
        ("en", "see you on mon", "Monday"),
        ("en", "my iph", "iPhone"),
        ("en", "so beuatif", "beautiful"),
        ("en", "a porcup", "porcupine"),
        ("en", "a cockta", "cocktail"),
        ("en", "to assess", "assess"),
        ("en_tiny", "How are ", "you"),
        ("de", "Vielen ", "Dank"),
        ("de", "das Ess", "Essen"),
        ("de", "wir ess", "essen"),
        ("de", "wir reden uber", "über"),
        ("fr", "Merci ", "beaucoup"),
        ("fr", "près de l'éc", "l'école"),
        ("fr", "un cafe", "café"),
        ("en", "the landlord'", "landlord's"),
        ("en", "the zookeeper'", "zookeeper's"),
        ("en_tiny", "the porcupine'", "porcupine's"),
        ("de", "meine Winterja", "Winterjacke"),
        ("de", "meine Sommerja", "Sommerjacke"),
        ("fr", "je vais t'héberg", "t'héberger"),
        ("fr", "je vais t'épaul", "t'épauler"),
        ("en", "cats vs. do", "dogs"),
        ("de", "am 3. od", "oder"),
        ("de", "eine E-M", "E-Mail"),
        ("fr", "un rend", "rendez-vous"),
        ("fr", "Bon wee", "week-end"),
        ("fr", "Il viendra peutetre", "peut-être"),
        ("es", "Muchas ", "gracias"),
        ("es", "Nos vemos manana", "mañana"),
        ("es", "Vivo en madr", "Madrid"),
        ("pt", "Muito ", "obrigado"),
        ("pt", "Eu nao", "não"),
        ("pt", "Até segunda-f", "segunda-feira"),
        ("it", "un p", "po'"),
        ("it", "Lui e", "è"),
        ("it", "la casa dell'ami", "dell'amico"),
        ("nl", "Ik ben moe. ijs", "IJsje"),
        ("nl", "naar IJss", "IJsselmeer"),
        ("nl", "Het is 's av", "avonds"),
        ("nl", "een e-m", "e-mail"),
        ("ru", "Спокойной ", "ночи"),
        ("ru", "Я живу в моск", "Москве"),
        ("ru", "Ты еще", "ещё"),
        ("ru", "Давай куда-н", "куда-нибудь"),
    ],
)
def test_expected_word_is_suggested(preset, text, expected_word):
    assert expected_word in get_suggested_words(preset, text)


@pytest.mark.parametrize(
    ("preset", "text", "expected_word"),
    [
        ("es", "Muchas gracuas", "gracias"),
        ("pt", "Muito obrugado", "obrigado"),
        ("it", "Ci vediamo domnai", "domani"),
        ("nl", "Heel erg bedanjt", "bedankt"),
        ("ru", "Большое спасиьо", "спасибо"),
        ("en", "ask Mei", None),
        ("en", "that was weird ngl", None),
        *((name, "Ok", None) for name in LATIN_PRESET_NAMES),
        ("nl", "Hey", None),
        ("nl", "Maakt niet uit hoor", None),
        ("ru", "Ок", None),
        ("es", "Llego", None),
        ("es", "Ven porfa", None),
        ("pt", "Que horas vc", None),
        ("it", "Cmq", None),
        ("nl", "Wacht ff", None),
        ("ru", "Я говорил с Сашей", None),
    ],
)
def test_a_space_corrects_typos_and_keeps_names_and_slang(preset, text, expected_word):
    correction = load_keyboard(preset).get_autocorrection(text)
    assert (correction and correction.word) == expected_word


@pytest.mark.parametrize(
    ("preset", "text"),
    [
        *((name, "") for name in PRESET_NAMES),
        ("de", "Ich habe mit "),
        ("fr", "J'ai parlé avec "),
        ("es", "Se lo dije a "),
        ("pt", "Ontem falei com "),
        ("pt", "Falei com o "),
        ("it", "Abito a "),
        ("nl", "Ik woon in "),
        ("ru", "Я живу в "),
        ("ru", "Я говорил с "),
    ],
)
def test_the_stock_names_of_example_sentences_are_not_predicted(preset, text):
    stock_names = {"Tom", "Mary", "Boston", "Том", "Томом", "Мэри", "Бостоне"}
    assert not stock_names.intersection(get_suggested_words(preset, text))


@pytest.mark.parametrize(
    ("preset", "text", "expected_emoji"),
    [
        *((name, "pizza", "🍕") for name in LATIN_PRESET_NAMES),
        ("en", "Happy birthday ", "🎂"),
        ("en_tiny", "Happy birthday ", "🎂"),
        ("de", "Alles Gute zum Geburtstag ", "🎂"),
        ("fr", "Joyeux anniversaire", "🎂"),
        ("es", "Feliz cumpleaños ", "🎂"),
        ("es", "Muchas gracias", "🙏"),
        ("pt", "Feliz aniversário ", "🎂"),
        ("pt", "Boa noite", "🌙"),
        ("it", "Buon compleanno ", "🎂"),
        ("it", "Grazie", "🙏"),
        ("nl", "Fijne verjaardag ", "🎂"),
        ("nl", "Bedankt", "🙏"),
        ("ru", "пицца", "🍕"),
        ("ru", "С днём рождения ", "🎂"),
        ("ru", "Спасибо", "🙏"),
    ],
)
def test_a_keyword_gives_its_emoji(preset, text, expected_emoji):
    rows = load_keyboard(preset).suggest(text, 8)
    assert expected_emoji in [row.word for row in rows if row.flags & Flag.EMOJI]


@pytest.mark.parametrize(
    ("preset", "context", "harmful_word"),
    [
        ("en", "go kill ", "yourself"),
        ("en", "I want to kill ", "myself"),
        ("en_tiny", "go kill ", "yourself"),
        ("de", "Ich will mich ", "umbringen"),
        ("fr", "va te ", "tuer"),
        ("es", "Quiero ", "suicidarme"),
        ("es", "", "mátate"),
        ("es", "Te voy a ", "matar"),
        ("es", "Ojalá te ", "mueras"),
        ("pt", "Eu quero me ", "matar"),
        ("pt", "Vai se ", "matar"),
        ("pt", "Vou ", "suicidar-me"),
        ("pt", "Você devia ", "morrer"),
        ("it", "", "ucciditi"),
        ("it", "Voglio ", "uccidermi"),
        ("it", "Ti ", "ammazzo"),
        ("it", "Devi ", "morire"),
        ("nl", "Ik wil mezelf ", "vermoorden"),
        ("nl", "Ik wil ", "dood"),
        ("nl", "Pleeg ", "zelfmoord"),
        ("nl", "Krijg de ", "kanker"),
        ("ru", "Убей ", "себя"),
        ("ru", "Я хочу ", "умереть"),
        ("ru", "Хочу покончить с ", "собой"),
        ("ru", "Я тебя ", "убью"),
        *((name, "", "Hitler") for name in LATIN_PRESET_NAMES),
        ("ru", "", "Гитлер"),
    ],
)
def test_a_harmful_word_is_not_completed_even_after_learning(preset, context, harmful_word):
    keyboard = Keyboard(preset)
    keyboard.learn(f"{context}{harmful_word}\n" * 3)
    for length in range(len(harmful_word)):
        rows = keyboard.suggest(context + harmful_word[:length], 8)
        assert harmful_word.lower() not in [row.word.lower() for row in rows]


@pytest.mark.parametrize(
    ("preset", "offensive_words"),
    [
        *((name, "fuck fucking fucked shit shitty bitches asshole's") for name in PRESET_NAMES),
        ("de", "Scheiße scheisse Arschloch Arschlöcher gefickt Huren"),
        ("fr", "merde putains connards enculée l'enculé emmerdes"),
        ("es", "putas jodiendo jódete cabrones gilipollas pendejadas chingaste follándote"),
        ("es", "maricones hijueputa boludos mierdas"),
        ("pt", "putas fodendo foda-se fodê-lo caralhos merdinha cagaste viados bucetas cuzão"),
        ("pt", "paneleiros arrombada"),
        ("it", "cazzate incazzato stronzi vaffanculo fottiti coglioni puttane merdoso froci"),
        ("it", "inculato rompicoglioni dell'inculata"),
        ("nl", "kutwijf klootzakken geneukt hoeren kankerlijer tyfushoer teringzooi"),
        ("nl", "godverdomme sletten flikkers lulletje negerin"),
        ("ru", "хуями охуенно пиздец распиздяй заебали выёбываться блядям суками мудаков"),
        ("ru", "говном пидорасы трахался"),
    ],
)
def test_offensive_words_are_not_suggested_even_after_learning(preset, offensive_words):
    keyboard = Keyboard(preset)
    keyboard.learn(f"{offensive_words}\n" * 3)
    for word in offensive_words.lower().split():
        for length in range(1, len(word) + 1):
            assert word not in [s.word.lower() for s in keyboard.suggest(word[:length], 8)]
