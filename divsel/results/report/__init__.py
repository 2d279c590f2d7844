"""The report: a selection as one page, for a browser, a printer or a notebook."""
