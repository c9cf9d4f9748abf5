"""The lecture's comparisons: two inferences of CTM, and LDA, CTM, sparse CTM and PAM on NIPS."""

import numpy as np
from common import run_parts
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

import topicgrove as tg
from topicgrove.evaluation import perplexity
from topicgrove.models.flat_sampler.table import padded
from topicgrove.models.logistic_normal.inference import read_documents
from topicgrove.models.logistic_normal.simulate import simulate
from topicgrove.models.logistic_normal.state import LEAST_PROBABILITY, Parameters
from topicgrove.training.executor import threads

INFERENCES = ("quadratic", "tangent")
# Topics, words and tokens in a document: one of them varies at a time.
SIZES = [(20, 1000, 150), (5, 1000, 150), (80, 1000, 150), (20, 100, 150), (20, 10000, 150)]
SIZES += [(20, 1000, 15), (20, 1000, 1500)]


def simulated(data, seed: int) -> dict[str, float]:
    """Under the true parameters, the mean L2 error in θ and the mean steps."""
    figures, rows = {}, np.zeros(300, np.int32)
    for size in SIZES:
        planted = simulate(len(rows), *size, seed=seed)
        topics = padded(np.maximum(planted.topics.T, LEAST_PROBABILITY))
        model = Parameters(topics[None], np.zeros((1, size[0])), planted.covariance[None])
        for name in INFERENCES:
            with threads(1) as executor:
                found = read_documents(planted.counts, rows, model, name == "tangent", executor)
            errors = np.linalg.norm(found.proportions() - planted.proportions, axis=1)
            figures[f"{size} {name}, error"] = errors.mean()
            figures[f"{size} {name}, steps"] = found.steps.mean()
    return figures


def newsgroups(data, seed: int) -> dict[str, float]:
    source, figures = data / "text/20newsgroups/docs.jsonl.gz", {}
    train = tg.read(source, where={"split": "train"})
    models = {name: tg.CTM(40, inference=name) for name in INFERENCES} | {"LDA": tg.LDA(40)}
    for name, model in models.items():
        shares = model.set_params(random_state=seed, verbose=False).fit_transform(train)
        classifier = GridSearchCV(LinearSVC(), {"C": [1, 10, 100]}, cv=3).fit(shares, train.labels)
        test = tg.read(source, like=model, where={"split": "test"})
        figures[f"{name}, perplexity"] = perplexity(model, test)
        figures[f"{name}, accuracy"] = 100 * classifier.score(model.transform(test), test.labels)
    return figures


def nips(data, seed: int) -> dict[str, float]:
    """With 20 topics, and about 200 sweeps for each."""
    papers, figures = tg.read(data / "text/nips/nips.ldac.gz"), {}
    is_test = np.arange(len(papers)) % 10 == 0
    for model in (
        tg.LDA(max_iter=200),
        tg.CTM(start_iter=200),
        tg.SparseCTM(start_iter=200),
        tg.PAM(max_iter=100),
    ):
        model.set_params(random_state=seed, verbose=False).fit(papers.take(~is_test))
        for seen in (None, 10):
            name = f"{type(model).__name__}, perplexity from {seen or 'half the'} words"
            figures[name] = perplexity(model, papers.take(is_test), seen=seen)
    return figures


if __name__ == "__main__":
    run_parts(__doc__, simulated, newsgroups, nips)
