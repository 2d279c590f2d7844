"""A whole campaign on the compounds that ship with RDKit: plates, a pilot, and a shortlist."""

import sys
import tempfile
from pathlib import Path

from chembl import compounds

import divsel

WELLS, PLATES = (16, 2) if "--small" in sys.argv else (32, 4)
POTENT = 7.0

table = compounds().reset_index()
library, laboratory = table[["id", "smiles"]], table[["id", "activity"]]

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "example.campaign")
    asked = {"id": "id", "smiles": "smiles", "outcome": "activity", "good_above": POTENT}
    campaign = divsel.Campaign.start(path, library, **asked)
    for _ in range(PLATES):
        plate = campaign.next(WELLS)
        campaign.add(laboratory[laboratory.id.isin(plate.ids)])

    pilot = campaign.next(60, pilot=True, top=250)
    campaign.add(laboratory[laboratory.id.isin(pilot.ids)])
    print(campaign.status().round(1).to_string(index=False), end="\n\n")

    shortlist = campaign.shortlist(fdr=0.3)
    good = (laboratory.set_index("id").activity[shortlist.ids] > POTENT).sum()
    print(shortlist, f"In truth, {good} of the {len(shortlist)} picks are good.", sep="\n\n")
