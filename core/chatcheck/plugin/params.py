"""The files of `test_data`, as the parameters of checks."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pytest

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.locations import data_files, is_shipped
from chatcheck.evaluation import Dataset, packs
from chatcheck.evaluation.formats.reading import SUFFIXES
from chatcheck.replay import saved
from chatcheck.scenarios import load_scenarios

_CASES_OF_A_PACK, _CASES_OF_A_SCENARIO = 16, 2


def pack_params() -> list[Any]:
    """A parameter for each pack but that of long contexts, which is its name."""
    files = packs.pack_files().items()
    return [
        pytest.param(name, marks=_budgeted(path, _CASES_OF_A_PACK) + _own(path))
        for name, path in files
        if name != packs.LONG_CONTEXT
    ]


def _budgeted(path: Path, cases: int) -> list[pytest.MarkDecorator]:
    """The time budget never cuts what users have added."""
    with suppress(ChatcheckError):  # test_packs.py reports a broken file of choices
        if path.stem in packs.load_config().budgeted:
            return [pytest.mark.budgeted(cases)]
    return []


def _own(path: Path) -> list[pytest.MarkDecorator]:
    return [] if is_shipped(path, "test_data") else [pytest.mark.own]


def dataset_params() -> list[Any]:
    """A parameter for each file in test_data/datasets. A broken file's is its error."""
    params = []
    for path in data_files("test_data/datasets", *SUFFIXES):
        try:
            dataset = Dataset.load(path)
        except ChatcheckError as error:
            params.append(
                pytest.param(error, id=path.name, marks=[pytest.mark.recorded, *_own(path)])
            )
        else:
            recorded = dataset.has_all_outputs and not dataset.table  # a table is asked afresh
            marks = [pytest.mark.recorded] if recorded else _budgeted(path, len(dataset.cases))
            params.append(pytest.param(dataset, id=path.name, marks=marks + _own(path)))
    return params


def saved_request_params() -> list[Any]:
    """A parameter for each file in test_data/requests. A broken file's is its error."""
    params = []
    for path in data_files(saved.FOLDER, ".json"):
        try:
            request = saved.SavedRequest.load(path)
        except ChatcheckError as error:
            params.append(pytest.param(error, id=path.stem, marks=_own(path)))
        else:
            marks = [pytest.mark.surface(request.surface), *_own(path)]
            params.append(pytest.param(request, id=path.stem, marks=marks))
    return params


def scenario_params(against: Literal["chat", "application"]) -> list[Any]:
    """A parameter for each scenario in test_data/scenarios, marked with its priority."""
    params = []
    for path in data_files("test_data/scenarios", ".yaml", ".yml"):
        try:
            bound = _budgeted(path, _CASES_OF_A_SCENARIO) if against == "chat" else []
            bound += _own(path)
            params += [
                pytest.param(
                    each, id=each.name, marks=[getattr(pytest.mark, each.priority), *bound]
                )
                for each in load_scenarios(path)
                if against in each.against
            ]
        except ChatcheckError as error:
            # Its priorities are unknown, so it must show in every lane, though only once.
            marks = [getattr(pytest.mark, name) for name in ("core", "high", "low", "recorded")]
            if against == "chat":
                params.append(pytest.param(error, id=path.name, marks=marks + _own(path)))
    return params
