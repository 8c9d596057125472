"""The paper's map: clusters of questions, what each is about, and its languages from best to worst."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass
from math import log

import numpy as np

from lsk_tui.analysis.matrix import Floats, Ints, Matrix, language_order
from lsk_tui.analysis.routing.results import Clustering, Theme

NOISE = -1
MIN_CLUSTER_SIZE = 5
HDBSCAN_QUESTIONS = 3000
TERMS = 6
EXAMPLES = 3
_WORD = re.compile(r"[^\W\d_]{3,}")


@dataclass(frozen=True, eq=False)
class Clusters:
    """Unit `centres` and language `orders` by cluster, and the cluster of each training question.

    When HDBSCAN finds no cluster, every question is noise and one centre stands for them all.
    """

    centres: Floats
    orders: Ints
    labels: Ints

    @property
    def found(self) -> int:
        return int(self.labels.max()) + 1

    def nearest(self, vectors: Floats) -> Ints:
        """Each question's nearest cluster, by cosine. New questions are never noise."""
        return np.asarray(np.argmax(vectors @ self.centres.T, axis=1))


def clustering_name(clustering: Clustering, count: int) -> str:
    return "HDBSCAN" if clustering == "hdbscan" else f"k-means {count}"


def fit_clusters(train: Matrix, clustering: Clustering, count: int) -> Clusters:
    """Cluster the questions, largest cluster first. Ties in a cluster go to the better language overall."""
    _, firsts, copies = np.unique(train.texts, return_index=True, return_inverse=True)
    distinct, weights = train.vectors[firsts], np.bincount(copies)
    found = (_hdbscan(distinct) if clustering == "hdbscan" else _kmeans(distinct, weights, count))[copies]
    sizes = np.bincount(found[found != NOISE])
    members = [found == label for label in np.argsort(-sizes, kind="stable") if sizes[label]]
    labels = np.full(len(train), NOISE)
    for number, rows in enumerate(members):
        labels[rows] = number
    members = members or [labels == NOISE]
    train = train.only(train.general)
    overall = language_order(train.correct, train.present)
    centres = np.array([train.vectors[rows].mean(axis=0) for rows in members])
    orders = np.array([language_order(train.correct[rows], train.present[rows], overall) for rows in members])
    return Clusters(centres / np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-9), orders, labels)


def _kmeans(vectors: Floats, weights: Ints, count: int) -> Ints:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    model = KMeans(min(count, len(vectors)), n_init=1, max_iter=50, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # texts with one vector leave clusters empty
        return np.asarray(model.fit_predict(vectors, sample_weight=weights))


def _hdbscan(vectors: Floats) -> Ints:
    """HDBSCAN is quadratic: past a limit it clusters a seeded sample, and the rest join their nearest."""
    from hdbscan import HDBSCAN

    if len(vectors) < 2 * MIN_CLUSTER_SIZE:
        return np.full(len(vectors), NOISE)
    sample = np.sort(np.random.default_rng(0).permutation(len(vectors))[:HDBSCAN_QUESTIONS])
    chosen = vectors[sample]
    distances = np.sqrt(np.maximum(2 - 2 * chosen @ chosen.T, 0), dtype=np.float64)
    np.fill_diagonal(distances, 0)
    labels = HDBSCAN(MIN_CLUSTER_SIZE, metric="precomputed").fit_predict(distances)
    blocks = np.array_split(vectors, len(vectors) // HDBSCAN_QUESTIONS + 1)
    return np.concatenate([labels[(block @ chosen.T).argmax(axis=1)] for block in blocks])


def themes(train: Matrix, clusters: Clusters) -> tuple[Theme, ...]:
    """What each cluster is about. Its key terms are common in it and rare outside it."""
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
