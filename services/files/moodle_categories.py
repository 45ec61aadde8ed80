"""Telling the category that Moodle makes for every course and quiz from those that teachers name."""

# ruff: noqa: RUF001
import re

# Moodle names it in the language of whoever first opens the bank, and an export does not mark it.
_BEFORE_NAME = """
    Default for|Default per|Standard für|Standard for|Standaard voor|Förinställt standardvärde för|
    Standard för|Défaut pour|Par défaut pour|Por defecto en|Por defecto para|Valor por defecto para|
    Predeterminado/a para:|Per defecte en|Valor per defecte per a|Padrão para|Predefinição para|
    Implicit pentru|Domyślnie dla|Domyślna dla|Výchozí v|Oletus kohteelle|По умолчанию для|Типове для|
    За замовчуванням для|Προεπιλογή για|الافتراضي لـ|Bawaan untuk|Mặc định cho|默认
"""
_AFTER_NAME = "的預設|のデフォルト| için varsayılan"
_DEFAULT_NAME = re.compile(
    f"(?:{'|'.join(phrase.strip() for phrase in _BEFORE_NAME.split('|'))}) .+|.+(?:{_AFTER_NAME})"
)
_QUOTED = re.compile(r"""(?<!\w)['"‘“„«]\s*(.+?)\s*['"’“”»](?!\w)""")


def has_default_name(name: str) -> bool:
    return bool(_DEFAULT_NAME.fullmatch(name))


def has_default_description(name: str, description: str) -> bool:
    """Recognise a default category in any other language.

    Its name is a few words and the course's name, which the description that Moodle gives it quotes.
    """
    return any(
        len(rest.split()) >= 2
        for quoted in _QUOTED.findall(description[:500])
        for rest in (name.removeprefix(quoted), name.removesuffix(quoted))
        if rest != name
    )
