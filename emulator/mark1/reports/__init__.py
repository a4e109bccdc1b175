"""Reports: a run or a study as one page that opens offline."""
