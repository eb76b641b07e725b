"""Every distribution, made with positional arguments, and the ways to combine them."""

import numpy as np
from recording import graph_mode, old, record, tf

graph_mode()
tfd = old("tensorflow.contrib.distributions", "distributions")
SCALAR, VECTOR, SIMPLEX = [0.5, 2.0], [0.5, -1.0], [0.3, 0.7]
CASES = {
    "Bernoulli": ([0.3], [0, 1]),
    "Beta": ([2.0, 3.0], SIMPLEX),
    "Binomial": ([4.0, 0.3], [1.0, 4.0]),
    "Categorical": ([VECTOR], [0, 1]),
    "Cauchy": ([0.5, 2.0], SCALAR),
    "Chi2": ([3.0], SCALAR),
    "Deterministic": ([2.0], SCALAR),
    "Dirichlet": ([SCALAR], SIMPLEX),
    "DirichletMultinomial": ([3.0, SCALAR], [1.0, 2.0]),
    "ExpRelaxedOneHotCategorical": ([0.5, VECTOR], np.log(SIMPLEX).tolist()),
    "Exponential": ([2.0], SCALAR),
    "Gamma": ([2.0, 3.0], SCALAR),
    "Geometric": ([0.3], [0.0, 2.0]),
    "HalfNormal": ([2.0], SCALAR),
    "InverseGamma": ([2.0, 3.0], SCALAR),
    "Laplace": ([0.5, 2.0], SCALAR),
    "Logistic": ([0.5, 2.0], SCALAR),
    "Multinomial": ([3.0, VECTOR], [1.0, 2.0]),
    "MultivariateNormalDiag": ([VECTOR, SCALAR], SIMPLEX),
    "MultivariateNormalFullCovariance": ([VECTOR, [[2.0, 0.5], [0.5, 1.0]]], SIMPLEX),
    "MultivariateNormalTriL": ([VECTOR, [[2.0, 0.0], [0.5, 1.0]]], SIMPLEX),
    "NegativeBinomial": ([4.0, 0.3], [1.0, 4.0]),
    "Normal": ([0.5, 2.0], SCALAR),
    "OneHotCategorical": ([VECTOR], [0, 1]),
    "Poisson": ([2.0], [0.0, 3.0]),
    "RelaxedBernoulli": ([0.5, 0.3], SIMPLEX),
    "RelaxedOneHotCategorical": ([0.5, VECTOR], SIMPLEX),
    "StudentT": ([3.0, 0.5, 2.0], SCALAR),
    "Uniform": ([0.0, 4.0], SCALAR),
}


def normals(shift=0.0):
    return tfd.Normal(np.float32(VECTOR) + shift, SCALAR)


with tf.Session() as session:
    made = {name: (getattr(tfd, name)(*arguments), value) for name, (arguments, value) in CASES.items()}
    made["Independent"] = tfd.Independent(normals(), 1), SIMPLEX
    made["Mixture"] = (
        tfd.Mixture(tfd.Categorical(probs=SIMPLEX), [tfd.Normal(0.0, 1.0), tfd.Logistic(1.0, 2.0)]),
        SCALAR,
    )
    made["MixtureSameFamily"] = tfd.MixtureSameFamily(tfd.Categorical(VECTOR), normals()), SCALAR
    made["InverseGamma by keyword"] = tfd.InverseGamma(concentration=2.0, rate=3.0), SCALAR
    log_probs = session.run({name: d.log_prob(value) for name, (d, value) in made.items()})
    for name, (d, _) in made.items():
        record(name, [log_probs[name], d.batch_shape.as_list(), d.event_shape.as_list(), d.dtype.name])
    record(
        "samples",
        [sample.shape for sample in session.run([made["Mixture"][0].sample(3), made["Independent"][0].sample(2)])],
    )
    diagonal = tfd.MultivariateNormalDiag(loc=VECTOR, scale_diag=SCALAR)
    divergences = [
        tfd.kl_divergence(tf.distributions.Normal(0.0, 1.0), normals()),
        tf.distributions.kl_divergence(normals(1.0), normals()),
        tfd.kl_divergence(diagonal, tfd.MultivariateNormalDiag(SIMPLEX)),
        tfd.kl_divergence(tfd.Independent(normals(), 1), tfd.Independent(normals(1.0), 1)),
    ]
    record("divergences", session.run(divergences))
    record("moments", session.run([diagonal.mean(), diagonal.stddev(), diagonal.entropy(), made["Mixture"][0].mean()]))
    record("seeded sample", session.run(normals().sample(seed=1)))
    record("helpers", session.run([tfd.fill_triangular([1.0, 2.0, 3.0]), tfd.softplus_inverse(2.0)]))
