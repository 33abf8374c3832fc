"""The one report of a study or a prognosis, whatever the outcome: a module for each part."""
