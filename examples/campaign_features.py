"""A campaign on plain features: which patients to call in, round after round.

The aim is to find patients whose diabetes worsened, and of as many kinds as can be. Each round
must have at least 40% of either sex.
"""

import tempfile
from pathlib import Path

from sklearn.datasets import load_diabetes

import divsel

table = load_diabetes(as_frame=True, scaled=False).frame.rename_axis("id").reset_index()
patients, clinic = table.drop(columns="target"), table[["id", "target"]]
features = ["age", "bmi", "bp", "s1", "s3", "s5", "s6"]

with tempfile.TemporaryDirectory() as folder:
    asked = {"id": "id", "features": features, "outcome": "target", "good_above": 200}
    campaign = divsel.Campaign.start(Path(folder, "example.campaign"), patients, **asked)
    for _ in range(3):
        called = campaign.next(30, group="sex", min_share=0.4)
        campaign.add(clinic[clinic.id.isin(called.ids)])
    print(campaign.status().round(1).to_string(index=False))
