"""Substructures that often interfere with assays. They only inform, and never bar a compound."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from divsel.chem.parents import parent, rdkit


def alerts(texts: Sequence[str], threads: int = 1) -> list[str]:
    """The names of the PAINS filters that each parent matches. Every text must be a structure."""
    with rdkit("rdBase").BlockLogs():
        parents = [rdkit("Chem").MolToSmiles(parent(text)) for text in texts]
        matches = rdkit("Chem.rdfiltercatalog").RunFilterCatalog(_catalogue(), parents, threads)
    return ["; ".join(sorted(entry.GetDescription() for entry in found)) for found in matches]


@cache
def _catalogue() -> Any:
    filters = rdkit("Chem.rdfiltercatalog")
    return filters.FilterCatalog(filters.FilterCatalogParams.FilterCatalogs.PAINS)
