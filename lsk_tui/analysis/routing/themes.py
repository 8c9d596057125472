"""What each cluster is about."""

import re
from collections import Counter
from math import log

import numpy as np

from lsk_tui.analysis.matrix import Matrix
from lsk_tui.analysis.routing.clusters import Clusters
from lsk_tui.analysis.routing.results import Theme

TERMS = 6
EXAMPLES = 3
_WORD = re.compile(r"[^\W\d_]{3,}")


def themes(train: Matrix, clusters: Clusters) -> tuple[Theme, ...]:
    """Key terms are those that many of a cluster's questions have and few others do."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = {text: set(_WORD.findall(text.lower())) - ENGLISH_STOP_WORDS for text in train.texts}
    everywhere = Counter(word for found in words.values() for word in found)
    result = []
    for number, centre in enumerate(clusters.centres):
        rows = np.flatnonzero(clusters.labels == number) if clusters.found else np.arange(len(train))
        central = list(dict.fromkeys(train.texts[rows[np.argsort(-train.vectors[rows] @ centre)]]))
        here = Counter(word for text in central for word in words[text])
        weights = {
            word: count * log(1.01 * (count / len(central)) / (everywhere[word] / len(words)))
            for word, count in here.items()
        }
        terms = sorted((word for word in here if weights[word] > 0), key=lambda word: (-weights[word], word))
        result.append(Theme(tuple(terms[:TERMS]), tuple(central[:EXAMPLES])))
    return tuple(result)
