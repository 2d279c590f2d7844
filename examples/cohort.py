"""Whom should a trial enrol, to get patients who will worsen, of every age and both sexes?"""

import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

import divsel

X, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
who = pd.DataFrame(
    {"sex": X.sex, "age": pd.cut(X.age, [0, 44, 59, 120], labels=["<45", "45-59", "60+"])}
)
train, known, new = slice(100), slice(100, 320), slice(320, None)

for order in ("prediction", "balanced"):  # for show: a real study picks one order beforehand
    selector = divsel.DiverseSelector(
        LinearRegression(),
        objective=divsel.Underrepresentation("age"),
        constraints=[divsel.Quota(min_count=8, on="sex")],
        fdr=0.25,
        good_above=140,
        order=order,
    )
    selector.fit(X[train], progression[train])
    selector.conformalize(X[known], progression[known], who[known])
    print(f"\nIn the {order} order:", selector.select(X[new], who[new]))
