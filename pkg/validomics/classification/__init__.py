"""The classifier study of MAQC-II: select features, fit, and validate the whole procedure."""
