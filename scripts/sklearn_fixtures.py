"""Writes tests/fixtures/sklearn.json: scikit-learn's answers on a small synthetic corpus.

Run it from the root of the checkout, with scikit-learn installed.
"""

import json
import random
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

Table = dict[str, Any]

SHARED = ["the", "of", "We", "is", "a", "café", "Über", "and", "it", "to", ",", "."]
HABITS = [["very", "so"], ["already", "since"], ["however", "which"]]
TARGETS = np.array([0] * 16 + [1] * 12 + [2] * 8)
TRAINING_TEXTS = 6
TESTED_TEXTS = 2


def invent(target: int, chance: random.Random) -> str:
    words = SHARED * 2 + HABITS[target] * 2 + HABITS[target - 1]
    return "".join(
        chance.choice(words) + chance.choice([" "] * 9 + ["  "]) for _ in range(14)
    ).strip()


def rounded(values: Any) -> Any:
    return np.round(np.asarray(values, dtype=float), 8).ravel().tolist()


def vectorisers(texts: list[str]) -> list[Table]:
    word = {"kind": "word", "min_length": 2}
    cases: list[tuple[Table, Table]] = [
        (word, {}),
        (word | {"n": "1-2", "min_df": 2}, {"ngram_range": (1, 2), "min_df": 2}),
        (word | {"weighting": "sublinear"}, {"sublinear_tf": True}),
        (word | {"lowercase": False}, {"lowercase": False}),
        (word | {"idf": False, "norm": "none"}, {"use_idf": False, "norm": None}),
        ({"kind": "char", "n": 2}, {"analyzer": "char", "ngram_range": (2, 2)}),
        ({"kind": "char", "max_terms": 3}, {"analyzer": "char", "max_features": 3}),
        (
            {"kind": "char", "n": "1-4", "weighting": "presence", "min_df": 4},
            {"analyzer": "char", "ngram_range": (1, 4), "binary": True, "min_df": 4},
        ),
    ]
    results = []
    for spec, options in cases:
        fitted = TfidfVectorizer(**options).fit(texts[:TRAINING_TEXTS])
        names = fitted.get_feature_names_out().tolist()
        matrix = rounded(fitted.transform(texts).toarray())
        results.append({"spec": spec, "names": names, "matrix": matrix})
    return results


def probabilities(x: Any) -> list[Table]:
    cases: list[tuple[Table, Any]] = [
        ({"kind": "naive-bayes"}, MultinomialNB()),
        ({"kind": "naive-bayes", "alpha": 0.1}, MultinomialNB(alpha=0.1)),
        ({"kind": "lda"}, LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")),
        (
            {"kind": "lda", "shrinkage": 0.3},
            LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3),
        ),
    ]
    return [
        {"spec": spec, "expected": rounded(model.fit(x, TARGETS).predict_proba(x))}
        for spec, model in cases
    ]


def svm_objective(x: Any, spec: Table) -> Table:
    """The objective of the machine for class 1 against the rest."""
    c, hinge = spec.get("c", 1.0), spec.get("loss") == "hinge"
    own = TARGETS == 1
    weight = len(own) / (3 * own.sum()) if spec.get("balanced") else 1.0
    if spec.get("free_bias"):
        model = SVC(kernel="linear", C=c, tol=1e-8).fit(x, own)
        weights, bias, bias_penalty = model.coef_[0], model.intercept_[0], 0.0
    else:
        model = LinearSVC(
            C=c,
            loss="hinge" if hinge else "squared_hinge",
            class_weight="balanced" if spec.get("balanced") else None,
            tol=1e-8,
            max_iter=1_000_000,
            random_state=0,
        ).fit(x, TARGETS)
        weights, bias = model.coef_[1], model.intercept_[1]
        bias_penalty = bias**2
    slack = np.maximum(0, 1 - np.where(own, 1, -1) * (x @ weights + bias))
    costs = c * np.where(own, weight, 1.0)
    loss = costs @ slack ** (1 if hinge else 2)
    objective = 0.5 * (weights @ weights + bias_penalty) + loss
    return {"spec": spec, "costs": rounded(costs), "expected": rounded(objective)}


def logistic_objective(x: Any, spec: Table) -> Table:
    c, weighting = spec.get("c", 1.0), "balanced" if spec.get("balanced") else None
    model = LogisticRegression(C=c, class_weight=weighting, tol=1e-10, max_iter=10_000)
    costs = c * compute_sample_weight(weighting, TARGETS)
    predicted = model.fit(x, TARGETS).predict_proba(x)
    loss = log_loss(TARGETS, predicted, sample_weight=costs, normalize=False)
    objective = 0.5 * (model.coef_**2).sum() + loss
    return {"spec": spec, "costs": rounded(costs), "expected": rounded(objective)}


def main() -> None:
    chance = random.Random(1)
    texts = [invent(target, chance) for target in TARGETS]
    shown = texts[::4][: TRAINING_TEXTS + TESTED_TEXTS]
    # Values that 32 bits hold exactly, so that both sides fit the same numbers.
    x = np.round(TfidfVectorizer().fit_transform(texts).toarray() * 256) / 256
    svms: list[Table] = [
        {},
        {"c": 10.0},
        {"balanced": True},
        {"loss": "hinge"},
        {"loss": "hinge", "c": 5.0, "free_bias": True},
    ]
    logistics: list[Table] = [{}, {"c": 20.0}, {"balanced": True}]
    pairs = SVC(kernel="linear", C=5.0, tol=1e-8).fit(x, TARGETS)
    fixture = {
        "sklearn": sklearn.__version__,
        "texts": shown,
        "training_texts": TRAINING_TEXTS,
        "vectorisers": vectorisers(shown),
        "matrix": rounded(x),
        "targets": TARGETS.tolist(),
        "probabilities": probabilities(x),
        "svms": [svm_objective(x, {"kind": "svm"} | spec) for spec in svms],
        "logistics": [logistic_objective(x, {"kind": "logistic"} | s) for s in logistics],
        "one_vs_one": pairs.predict(x).tolist(),
    }
    text = json.dumps(fixture, ensure_ascii=False, separators=(",", ":"))
    Path("tests/fixtures/sklearn.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
