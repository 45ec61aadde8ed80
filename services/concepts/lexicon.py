"""What naming knows of each language: the words that name nothing, and words for what formulas show."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import regex
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from services.concepts.texts import tokens

# How questions are put, in any subject. The general lists lack these words.
_ASKING_WORDS = {
    "en": """according answer answers appropriate approximately assume assuming based best calculate choose
        chosen complete compute consider correct correctly decide determine did does doing don't doesn't enter
        example exercise exercises explain false figure following format gets given gives identify incorrect
        indicated input just known knows let like look make makes nearest necessary need needed needs new
        option options particular possible problem provided question questions randomly refer regarding
        respectively said say selected separated shown shows statement statements suppose takes
        true type use used uses using want wants way ways write yes hint note space spaces describes described
        called considered consist consists different certain getting represent represents contain contains
        potentially""",
    "es": """calcula calcule calcular correcta correcto cuál determina determine elige falso halla halle
        indica pregunta respuesta selecciona siguientes afirmaciones afirmación""",
    "fr": """affirmation affirmations calculer calculez choisissez correcte déterminer déterminez faux
        question réponse trouvez vrai vaut""",
    "de": """antwort aufgabe aussage aussagen berechne berechnen bestimme bestimmen beträgt falsch folgenden
        folgendes frage lautet wahr wählen""",
    "pt": """afirmações alternativa assinale calcule correta determine escolha falso resposta seguinte
        seguintes""",
    "it": "affermazioni calcola corretta determina domanda falso risposta scegli seguente seguenti trova",
    "ru": """верно вопрос выберите вычислите какое найдите ответ определите равен равна равно следующих
        укажите""",
    "zh": "下列 以下 下面 计算 計算 求 正确 正確 错误 錯誤 说法 說法 进行 進行 答案 已知 请 請",
    "ja": "次 求め 求 選び 選 答え 答 正しい 計算 何",
    "ko": "쓰시오 구하시오 고르시오 설명하시오 푸시오 무엇인가 옳은 것은",
    "th": "จง อธิบาย หา ข้อ ใด ถูก ต้อง ถูกต้อง คำนวณ เท่าใด",
}
# How to write an answer, which says nothing of what is asked.
_ENGLISH_ASIDES = regex.compile(
    r"\b(?:round(?:ed)? (?:\w+ ){0,3}to|to the nearest|(?:give|write|enter|input) (?:your|the) answer)[^.?]*"
    r"|\bdecimal places?",
    regex.IGNORECASE,
)
_ENGLISH_PARTICIPLE_OR_ADVERB = regex.compile(r"[^e]ed$|[^aip]ly$")
_SHORT_EXERCISE = 14  # words
# The general lists have these, though they name things that are taught.
_SUBJECT_WORDS = frozenset(
    """amount interest side system empty empleo modo poder tiempo trabajo valor estado estados force valeur
    état mot área estado forma grupo nível número ponto pontos posição sistema tempo trabalho forza gruppo
    lavoro stato vita zeit recht время мир работа сила""".split()  # noqa: SIM905
)
# What a formula can show, most telling first, with its name in the languages of `_FORMULA_LANGUAGES`.
_FORMULA_LANGUAGES = ("en", "es", "fr", "de", "pt")
_FORMULA_KINDS = {
    r"\\int(?![a-z])|∫": "integrals, integrales, intégrales, Integrale, integrais",
    r"\\lim(?![a-z])": "limits, límites, limites, Grenzwerte, limites",
    r"matrix\}": "matrices, matrices, matrices, Matrizen, matrizes",
    r"\b(?:log|ln)[_({]|\\(?:log|ln)": "logarithms, logaritmos, logarithmes, Logarithmen, logaritmos",
    r"\b(?:sin|cos|tan)[(^\\]|\\(?:sin|cos|tan)": (
        "trigonometry, trigonometría, trigonométrie, Trigonometrie, trigonometria"
    ),
    r"\\sqrt\[|[∛∜]": "higher roots, raíces n-ésimas, racines n-ièmes, höhere Wurzeln, raízes n-ésimas",
    r"\\sqrt\{|√": "square roots, raíces cuadradas, racines carrées, Quadratwurzeln, raízes quadradas",
    r"\\[lg]eq?\b|[≤≥]|\w ?[<>] ?-?\w": (
        "inequalities, inecuaciones, inéquations, Ungleichungen, inequações"
    ),
    r"\^\{(?:\\left\()?-": (
        "negative exponents, exponentes negativos, exposants négatifs, negative Exponenten, "
        "expoentes negativos"
    ),
    r"\\[dt]?frac": "fractions, fracciones, fractions, Brüche, frações",
    r"[a-z]\^\{?\d\}? ?[-+] ?\w": "polynomials, polinomios, polynômes, Polynome, polinômios",
    r"\) ?(?:\\left)?\(": "products, productos, produits, Produkte, produtos",
    r"[\w)}]\^": "powers, potencias, puissances, Potenzen, potências",
    r"(?:\d[a-z]|[a-z] ?[-+] ?\d)[^=$]{0,20}=": "equations, ecuaciones, équations, Gleichungen, equações",
    r"[\u222a\u2229]|\\c[au]p\b": (
        "union and intersection, unión e intersección, union et intersection, Vereinigung und Schnitt, "
        "união e interseção"
    ),
    r"[⊂⊆]|\\subset": "subsets, subconjuntos, sous-ensembles, Teilmengen, subconjuntos",
    r"\|-?\w[^|]{0,12}\|": "absolute value, valor absoluto, valeur absolue, Betrag, valor absoluto",
    r"\d[a-z] ?[-+]|[-+] ?\d+[a-z]\b": "expressions, expresiones, expressions, Terme, expressões",
    r"\d ?(?:[-+*/]|\\times|\\div) ?[-({\d]": "arithmetic, aritmética, calcul, Rechnen, aritmética",
}


@dataclass(frozen=True)
class Lexicon:
    language: str
    stop_words: frozenset[str]
    formula_kinds: dict[str, str]  # their names by pattern, if there are any in this language

    def is_content(self, word: str) -> bool:
        """Say whether a word in lower case is no stop word, sign, number or variable."""
        is_word = any(map(str.isalpha, word)) and (len(word) > 1 or not word.isascii())
        return is_word and word not in self.stop_words

    def trails_off(self, last_word: str) -> bool:
        """Say whether a phrase that ends so is part of a sentence, as "force exerted" is."""
        return self.language == "en" and bool(_ENGLISH_PARTICIPLE_OR_ADVERB.search(last_word))

    def without_asides(self, text: str) -> str:
        """Drop what only says how to write the answer, unless that is the whole task."""
        rest = _ENGLISH_ASIDES.sub(" ", text) if self.language == "en" else text
        return rest if rest == text or any(map(self.is_content, tokens(rest.lower()))) else text

    def name_formulas(self, text: str) -> list[str]:
        """Name the kinds of formula in a short exercise. In a story, they are only its figures and units."""
        if len(regex.findall(r"(?<![\\\p{L}])\p{L}{3,}", self.without_asides(text))) > _SHORT_EXERCISE:
            return []
        return [name for pattern, name in self.formula_kinds.items() if regex.search(pattern, text)]


@cache
def _lexicon(language: str) -> Lexicon:
    # The ISO list for English has 1,300 words, with "mean", "area" and "work" among them.
    general = ENGLISH_STOP_WORDS if language == "en" else stopwordsiso.stopwords(language)
    asking = _ASKING_WORDS.get(language, "").split()
    formula_kinds = {
        pattern: names.split(", ")[_FORMULA_LANGUAGES.index(language)]
        for pattern, names in _FORMULA_KINDS.items()
        if language in _FORMULA_LANGUAGES
    }
    return Lexicon(language, frozenset(general).union(asking) - _SUBJECT_WORDS, formula_kinds)


def lexicon_for(texts: Iterable[str]) -> Lexicon:
    """Recognise the language of texts by their stop words. Lone Latin letters may be variables."""
    counts = Counter(
        word for text in texts for word in set(tokens(text.lower())) if len(word) > 1 or not word.isascii()
    )
    languages = ["en", *sorted(stopwordsiso.langs())]
    return max(
        map(_lexicon, languages),
        key=lambda each: sum(
            counts[word] ** 0.5 for word in each.stop_words & counts.keys() if word.isalpha()
        ),
    )
