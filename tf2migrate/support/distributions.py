"""`tf.contrib.distributions`: TensorFlow's own distributions where it has them, else TensorFlow Probability's.

The two families don't know each other, so whatever combines distributions here converts its arguments first.
"""

# ruff: noqa: F403, F405
from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
import tensorflow_probability as tfp
from tensorflow.compat.v1.distributions import *

# fmt: off
__all__ = [
    "FULLY_REPARAMETERIZED", "NOT_REPARAMETERIZED", "Bernoulli", "Beta", "Binomial", "Categorical", "Cauchy", "Chi2",
    "Deterministic", "Dirichlet", "DirichletMultinomial", "Distribution", "ExpRelaxedOneHotCategorical",
    "Exponential", "Gamma", "Geometric", "HalfNormal", "Independent", "InverseGamma", "Laplace", "Logistic", "Mixture",
    "MixtureSameFamily", "Multinomial", "MultivariateNormalDiag", "MultivariateNormalFullCovariance",
    "MultivariateNormalTriL", "NegativeBinomial", "Normal", "OneHotCategorical", "Poisson", "RegisterKL",
    "RelaxedBernoulli", "RelaxedOneHotCategorical", "ReparameterizationType", "StudentT", "Uniform", "fill_triangular",
    "kl_divergence", "softplus_inverse",
]
# fmt: on
UNSUPPORTED = {"MultivariateNormalDiag": ("scale_identity_multiplier",)}

Binomial = tfp.distributions.Binomial
Cauchy = tfp.distributions.Cauchy
Chi2 = tfp.distributions.Chi2
Deterministic = tfp.distributions.Deterministic
ExpRelaxedOneHotCategorical = tfp.distributions.ExpRelaxedOneHotCategorical
Geometric = tfp.distributions.Geometric
HalfNormal = tfp.distributions.HalfNormal
Logistic = tfp.distributions.Logistic
MultivariateNormalFullCovariance = tfp.distributions.MultivariateNormalFullCovariance
MultivariateNormalTriL = tfp.distributions.MultivariateNormalTriL
NegativeBinomial = tfp.distributions.NegativeBinomial
OneHotCategorical = tfp.distributions.OneHotCategorical
Poisson = tfp.distributions.Poisson
RelaxedBernoulli = tfp.distributions.RelaxedBernoulli
RelaxedOneHotCategorical = tfp.distributions.RelaxedOneHotCategorical
fill_triangular = tfp.math.fill_triangular
softplus_inverse = tfp.math.softplus_inverse


def kl_divergence(
    distribution_a: Any, distribution_b: Any, allow_nan_stats: bool = True, name: str | None = None
) -> tf.Tensor:
    if all(isinstance(each, tf.distributions.Distribution) for each in (distribution_a, distribution_b)):
        return tf.distributions.kl_divergence(distribution_a, distribution_b, allow_nan_stats, name)
    return tfp.distributions.kl_divergence(_to_tfp(distribution_a), _to_tfp(distribution_b), allow_nan_stats, name)


class InverseGamma(tfp.distributions.InverseGamma):
    def __init__(self, concentration: Any, rate: Any, **options: Any) -> None:
        super().__init__(concentration, scale=rate, **options)


class MultivariateNormalDiag(tfp.distributions.MultivariateNormalDiag):
    def __init__(
        self, loc: Any = None, scale_diag: Any = None, scale_identity_multiplier: None = None, **options: Any
    ) -> None:
        if scale_identity_multiplier is not None:
            raise NotImplementedError("Add scale_identity_multiplier to scale_diag yourself")
        super().__init__(loc, scale_diag, **options)


class Independent(tfp.distributions.Independent):
    def __init__(self, distribution: Any, reinterpreted_batch_ndims: Any = None, **options: Any) -> None:
        super().__init__(_to_tfp(distribution), reinterpreted_batch_ndims, **options)


class Mixture(tfp.distributions.Mixture):
    def __init__(self, cat: Any, components: Any, **options: Any) -> None:
        super().__init__(_to_tfp(cat), [_to_tfp(component) for component in components], **options)


class MixtureSameFamily(tfp.distributions.MixtureSameFamily):
    def __init__(self, mixture_distribution: Any, components_distribution: Any, **options: Any) -> None:
        super().__init__(_to_tfp(mixture_distribution), _to_tfp(components_distribution), **options)


def _to_tfp(distribution: Any) -> Any:
    name = type(distribution).__name__
    if type(distribution) is not getattr(tf.distributions, name, None):
        return distribution
    return getattr(tfp.distributions, name)(**distribution.parameters)
