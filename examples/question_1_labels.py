"""Does it work when the outcome is only a 0/1 label?"""

import sys

import pandas as pd
from chembl import POTENT, compounds
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import divsel

pixels, digit = load_digits(return_X_y=True)
blurred = pixels.reshape(-1, 8, 8).sum(axis=2)  # only the rows' sums, so that the model errs
model = LogisticRegression(max_iter=5000).fit(blurred[::4], digit[::4] % 2)
rest = [i for i in range(len(digit)) if i % 4]

table = compounds()
activity, predicted, atoms = table.activity, table.predicted, table.atoms
molecules = table.smiles, divsel.Sharpe("tanimoto")
jobs = {  # the prediction, the label, and what should be diverse
    "a class: odd digits": (
        model.decision_function(blurred[rest]),
        digit[rest] % 2 == 1,
        (pixels[rest], divsel.Sharpe()),
    ),
    "a threshold for each row": (predicted - 0.2 * atoms, activity > 0.2 * atoms, molecules),
    "a window": (-abs(predicted - 6.5), activity.between(5.5, 7.5), molecules),
    "two conditions": (
        predicted - 9 * (atoms > 36),
        (activity > POTENT) & (atoms <= 36),
        molecules,
    ),
}
rows, repeats = {}, 4 if "--small" in sys.argv else 300
for name, (score, label, (z, objective)) in jobs.items():
    study = divsel.simulate(
        score,
        label,
        z,
        400,
        100,
        repeats,
        fdr=0.2,
        objective=objective,
        order="prediction",
        solver="native",
    ).summary()
    rows[name] = {
        "bad in all": 1 - label.mean(),
        "FDR": study["mean"].fdr,
        "its se": study["se"].fdr,
        "size": study["mean"]["size"],
        "Sharpe": study["mean"].value,
        "plain Sharpe": study["conformal_mean"].value,
    }
print(pd.DataFrame(rows).T.round(3).to_string())
