"""One selection's explanation, plots and page, and what all reports share."""
