"""How alike a course's questions are, in their wording and in their meaning."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from services.concepts.encoder import Embed
from services.concepts.texts import skeleton, tokens, without_markup

_MEANING_WEIGHT = 0.2  # the rest is shared equally by words and by parts of words
_UNIT_IN_CENTRE = 0.8  # meanings are measured from a point this far from the course's mean to the unit's
_DAMPING = 0.7  # a power below 1, so that near copies do not drown fainter likenesses


class QuestionVectors:
    """The words, the parts of words and, with a model, the meaning of each question."""

    def __init__(self, texts: Sequence[str], embed: Embed | None) -> None:
        skeletons = [skeleton(text) for text in texts]
        self.wordings = np.unique([without_markup(text) for text in texts], return_inverse=True)[1]
        """Questions with the same text have the same number."""
        self._words = _shared_terms(skeletons, tokenizer=tokens, token_pattern=None, ngram_range=(1, 2))
        self._letters = _shared_terms(skeletons, analyzer="char_wb", ngram_range=(3, 5))
        self._meanings = embed([without_markup(text) for text in texts]) if embed else None
        self.has_meanings = embed is not None
        terms = sparse.hstack([self._words, self._letters], format="csr")
        self.across_course: sparse.csr_matrix = TfidfTransformer().fit_transform(terms)
        """A row of length 1 for each question, for comparing it with those of other units."""

    def within(self, unit: np.ndarray) -> np.ndarray:
        """Compare a unit's questions with each other, from 0 to 1. What they all share counts for little."""
        words, letters = self._words[unit], self._letters[unit]
        letters = letters.multiply(letters.sum(axis=0) > 1).tocsr()
        alike = (_cosines(words) + _cosines(letters)) / 2
        if self._meanings is not None:
            own = self._meanings[unit]
            centre = _UNIT_IN_CENTRE * own.mean(axis=0) + (1 - _UNIT_IN_CENTRE) * self._meanings.mean(axis=0)
            own = normalize(own - centre)
            alike = (1 - _MEANING_WEIGHT) * alike + _MEANING_WEIGHT * own @ own.T
        return alike.clip(0, 1) ** _DAMPING


def _shared_terms(texts: Sequence[str], **kind_of_term: object) -> sparse.csr_matrix:
    """Mark which texts have each term that more than one of them has."""
    try:
        return CountVectorizer(binary=True, min_df=2, dtype=np.float32, **kind_of_term).fit_transform(texts)
    except ValueError:  # there is no such term
        return sparse.csr_matrix((len(texts), 1), dtype=np.float32)


def _cosines(has_term: sparse.csr_matrix) -> np.ndarray:
    rarity = np.log((has_term.shape[0] + 1) / (np.asarray(has_term.sum(axis=0)) + 0.5))
    weighted = normalize(has_term.multiply(rarity).tocsr())
    return (weighted @ weighted.T).toarray()


def standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(values.std(), 1e-6)
