"""MAQC-II's grid of selectors, classifiers and sizes."""
