from mark1.studies.table import label as label
