"""From the bags' tables to the model, which is their mean, and to its covariance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ga2m_ref._covariance import Covariance
from ga2m_ref._fit.boosting.jackknife import jackknife_factor, without_false_detail
from ga2m_ref._fit.boosting.problem import Problem
from ga2m_ref._fit.boosting.refit import Doubt
from ga2m_ref.model import AdditiveModel, Feature, Term, unvisited_edges

Tables = dict[tuple[int, ...], np.ndarray]  # by term

# A standard error from eight bags is itself unsure by a quarter. This rounds it by 1%.
_ERROR_BITS = 5


def assemble(
    tables: Tables,
    doubts: dict[int, Doubt],
    pair_variance: np.ndarray,
    features: Sequence[Feature],
    X: np.ndarray,
    weights: np.ndarray,
    problem: Problem,
    trains: np.ndarray,
) -> AdditiveModel:
    """Average the bags, in float64 and in the user's units.

    A table is (*bins, outputs, bags), `doubts` is by feature, and `trains` is
    (rows or groups, bags). `pair_variance` is added in each cell of a pair.
    """
    bins = [feature.bins(x).astype(np.int32) for feature, x in zip(features, X.T)]
    has_classes, scale = problem.loss.link == "softmax", problem.scale
    outputs, n_bags = slice(None) if has_classes else 0, trains.shape[1]
    has_bands = bool((trains != trains[:, :1]).any())  # or all bags saw the same rows
    factor, dof = jackknife_factor(trains) if has_bands else (0, 0)

    def centred(table: np.ndarray, w: np.ndarray, zeros: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each bag's table with a mean of 0, as in `AdditiveModel.centred`, and the means.

        How a bag split a constant between its terms, or between the classes, is no error.
        """
        bags = table - table.mean(axis=-2, keepdims=True) if has_classes else table[..., 0, :]
        origin = bags[np.unravel_index(w.argmax(), w.shape)].astype(float)
        bags = bags - origin  # first, so that a constant table becomes exactly 0
        means = np.tensordot(w / w.sum(), bags, w.ndim)
        bags -= means
        bags[zeros] = 0
        return bags, origin + means

    terms, roots = [], {}
    intercepts = np.zeros((*problem.intercept[outputs].shape, n_bags))
    for u, table in tables.items():
        shape = table.shape[:-2]
        cells = [features[i].bin_map(in_pair=len(u) == 2)[bins[i]] for i in u]
        flat = np.ravel_multi_index(cells, shape)
        cell_weights = np.bincount(flat, weights, int(np.prod(shape))).reshape(shape)
        is_unvisited = unvisited_edges(cell_weights)
        bags, means = centred(table, cell_weights, is_unvisited)
        intercepts, scores = intercepts + means, np.einsum("...b->...", bags) / n_bags
        if not has_bands:
            terms.append(Term(u, scale * scores, cell_weights))
            continue
        errors, variance = bags - scores[..., None], pair_variance[outputs] * (len(u) == 2)
        if len(u) == 1 and (doubt := doubts.get(u[0])):
            more, means = centred(doubt.by_bag, cell_weights, is_unvisited)
            errors, intercepts = factor**0.5 * (errors + more), intercepts + means
            if features[u[0]].kind != "nominal" and cell_weights[1:-1].any():
                errors[1:-1] = without_false_detail(errors[1:-1], scores[1:-1], cell_weights[1:-1])
            # The errors sum to 0 over the bags, so this adds bias² to the sum of their squares.
            errors += centred(doubt.bias, cell_weights, is_unvisited)[0] / n_bags**0.5
            variance = doubt.variance[..., outputs]
        else:
            errors *= factor**0.5
        variance = variance + np.einsum("...b,...b", errors, errors)
        # A value unlike any in training scores 0, but may be as far out as the others are.
        variance[is_unvisited] = (scores**2 + variance)[cell_weights > 0].mean(axis=0)
        spread = _rounded(scale * np.sqrt(variance), 2 * _ERROR_BITS)
        terms.append(Term(u, scale * scores, cell_weights, spread))
        roots[u] = scale * errors.reshape(-1, *intercepts.shape)

    mean = intercepts.mean(axis=-1)
    roots[()] = scale * factor**0.5 * (intercepts - mean[..., None])[None]
    intercept = problem.intercept[outputs] + scale * mean
    model = AdditiveModel(tuple(features), tuple(terms), intercept, problem.loss.link)
    if not has_bands:
        return model
    roots = {u: _rounded(root, _ERROR_BITS) for u, root in roots.items()}
    return replace(model, spread_kind="standard_error", covariance=Covariance(roots, dof))


def _rounded(x: np.ndarray, bits: int) -> np.ndarray:
    """To so many binary digits, so that a saved file is short.

    >>> _rounded(np.array([1.1, -1100.0]), 4).tolist()
    [1.125, -1152.0]
    """
    fraction, exponent = np.frexp(x)
    return np.ldexp(np.round(fraction * 2.0**bits), exponent - bits)
