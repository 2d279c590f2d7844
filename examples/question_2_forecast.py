"""How far is the diversity that the stopping rule expects from the diversity that it gets?"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import divsel

rng = np.random.default_rng(0)
group = rng.integers(3, size=20_000)
y = rng.normal(np.array([-0.8, 0.8, 1.6])[group])  # the first group is good least often
standardised, noise = (y - y.mean()) / y.std(), rng.normal(size=len(y))

rows = []
for correlation in (0, 0.2, 0.4, 0.6, 0.8, 0.9, 1):
    pred = correlation * standardised + (1 - correlation**2) ** 0.5 * noise
    for forecast in ("exchangeable", "informed"):
        runs = divsel.simulate(
            *(pred, y > 0, group, 500, 150),
            repeats=3 if "--small" in sys.argv else 200,
            fdr=0.35,
            objective=divsel.Underrepresentation(),
            forecast=forecast,
            hindsight=True,
        ).runs.dropna(subset="forecast")  # the splits in which anything passes
        means = runs[["forecast", "value", "hindsight", "conformal_value"]].mean()
        rows.append({"rule": forecast, "correlation": correlation, **means})
table = pd.DataFrame(rows).set_index(["rule", "correlation"]).sort_index()
table.columns = ["expected", "obtained", "hindsight limit", "plain conformal"]
print(table.round(3).to_string())

figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
for ax, (rule, lines) in zip(axes, table.groupby("rule")):
    styles = {"style": ["--", "-o", ":", "-"], "color": ["#0072B2", "#0072B2", "black", "#E69F00"]}
    lines.droplevel(0).plot(ax=ax, title=f"{rule} forecast", legend=ax is axes[1], **styles)
    ax.set(xlabel="correlation of prediction and outcome", ylabel="smallest share")
figure.savefig("forecast.png")
