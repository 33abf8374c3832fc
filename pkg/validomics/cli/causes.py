"""The options for absolute risks: their horizons, and events that compete."""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validomics.cli.options import times
from validomics.data.causes import event_causes, stated_event
from validomics.survival.endpoints import EndpointColumns, event_flags

_NO, _YES, _COMPETING = "no", "yes", "competing"


def add_risk_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("absolute risk").add_argument
    add("--horizons", type=times, metavar="A,B", help="times by which risks are judged")
    add("--cause", metavar="LABEL", help="the event to predict, among several in --event")
    add("--censored", metavar="LABEL", help="with --cause, the label for none, if it is not plain")
    add("--competing", metavar="COLUMN", help="or a flag for other events, such as any death")


def coding(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `prognosis` for the labels that `read_outcome` gives."""
    given = {name: getattr(arguments, name) for name in ("event_value", "cause", "censored")}
    if not arguments.competing:
        return given
    if arguments.cause or arguments.censored:
        raise ValueError("--competing is for two columns and --cause for one; give only one")
    return {"event_value": None, "cause": _YES, "censored": None}


def read_outcome(
    table: pd.DataFrame, endpoint: EndpointColumns, arguments: argparse.Namespace
) -> tuple[pd.Series, pd.Series]:
    """Each patient's time and label, with NaN where either is unknown."""
    if not (arguments.competing or arguments.cause):
        return endpoint.read(table, arguments.event_value)
    time, labels = replace(endpoint, last_contact=None).read(table)
    if arguments.competing:
        other = event_flags(
            EndpointColumns(endpoint.time, arguments.competing).read(table)[1], None
        )
        own = event_flags(labels, arguments.event_value)
        labels = other.map({0: _NO, 1: _COMPETING}).where(own == 0).astype(object)
        labels = labels.mask(own == 1, _YES).rename(endpoint.event)
    if endpoint.last_contact is not None:
        contact = EndpointColumns(endpoint.last_contact, endpoint.event).read(table)[0]
        time = time.where(causes_of(labels, arguments) > 0, contact)
    return time, labels


def causes_of(labels: pd.Series, arguments: argparse.Namespace) -> pd.Series:
    """0, 1 or 2 as in `event_causes`, and NaN for a missing label."""
    known, causes = labels.notna().to_numpy(), np.full(len(labels), np.nan)
    causes[known] = event_causes(labels[known], stated_event(**coding(arguments)), str(labels.name))
    return pd.Series(causes, labels.index)
