"""Mixture weights that are a softmax over linear functions of context features."""

import numpy as np

from keras_nplm.ngram.arrays import FloatArray

# Convergence criteria. The tolerance is the gain in log-likelihood per token.
_MAX_ITERATIONS = 50
_MAX_STEP_HALVINGS = 20
_TOLERANCE = 1e-6
_PRIOR_BIAS = -3.0  # Before fitting, each gated component has 5% of the base model's weight.


def compute_gate_weights(
    coefficients: FloatArray, features: FloatArray, max_logits: FloatArray
) -> FloatArray:
    """Return the weights of the base model, whose logit is 0, and of each gated component.

    Args:
        coefficients: `(component_count, feature_count)`.
        features: `(feature_count, token_count)`. Feature 0 is the constant 1.
        max_logits: `(component_count, token_count)`. Minus infinity disables a component.

    Returns:
        An array of shape `(1 + component_count, token_count)`.
    """
    odds = np.exp(np.minimum(coefficients @ features, max_logits))
    return np.vstack([np.ones(features.shape[1]), odds]) / (1 + odds.sum(axis=0))


def fit_gate(components: FloatArray, features: FloatArray, max_logits: FloatArray) -> FloatArray:
    """Return the maximum a posteriori `coefficients` of `compute_gate_weights`.

    `components` holds each model's probability of each token, base model first. A unit-variance
    normal prior keeps the gated weights small on short texts. The optimizer is Newton's method,
    with the outer product of the per-token gradients as the curvature.
    """
    prior_mean: FloatArray = np.zeros((len(max_logits), len(features)))
    prior_mean[:, 0] = _PRIOR_BIAS

    def compute_log_posterior(coefficients: FloatArray) -> float:
        mixed = (compute_gate_weights(coefficients, features, max_logits) * components).sum(axis=0)
        return float(np.log(mixed).sum() - np.square(coefficients - prior_mean).sum() / 2)

    coefficients, log_posterior = prior_mean, compute_log_posterior(prior_mean)
    for _ in range(_MAX_ITERATIONS):
        weights = compute_gate_weights(coefficients, features, max_logits)
        responsibilities = weights * components / (weights * components).sum(axis=0)
        logit_gradients = (responsibilities - weights)[1:] * (coefficients @ features < max_logits)
        gradients = (logit_gradients[:, None] * features).reshape(
            prior_mean.size, features.shape[1]
        )
        curvature = gradients @ gradients.T + np.eye(prior_mean.size)
        total_gradient = gradients.sum(axis=1) - (coefficients - prior_mean).ravel()
        step = np.linalg.solve(curvature, total_gradient).reshape(prior_mean.shape)
        for halving_count in range(_MAX_STEP_HALVINGS):
            candidate = coefficients + step / 2**halving_count
            candidate_log_posterior = compute_log_posterior(candidate)
            if candidate_log_posterior > log_posterior:
                break
        if candidate_log_posterior <= log_posterior + _TOLERANCE * features.shape[1]:
            break
        coefficients, log_posterior = candidate, candidate_log_posterior
    return coefficients
