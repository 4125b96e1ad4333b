"""The files of `test_data`, as the parameters of checks."""

from typing import Any, Literal

import pytest

from chatcheck.base.errors import ChatcheckError
from chatcheck.base.locations import data_files
from chatcheck.evaluation import Dataset
from chatcheck.evaluation.reading import SUFFIXES
from chatcheck.replay import saved
from chatcheck.scenarios import load_scenarios


def dataset_params() -> list[Any]:
    """A parameter for each file in test_data/datasets. A broken file's is its error."""
    params = []
    for path in data_files("test_data/datasets", *SUFFIXES):
        try:
            dataset = Dataset.load(path)
        except ChatcheckError as error:
            params.append(pytest.param(error, id=path.name, marks=pytest.mark.recorded))
        else:
            marks = [pytest.mark.recorded] if dataset.recorded else []
            params.append(pytest.param(dataset, id=path.name, marks=marks))
    return params


def saved_request_params() -> list[Any]:
    """A parameter for each file in test_data/requests. A broken file's is its error."""
    params = []
    for path in data_files(saved.FOLDER, ".json"):
        try:
            request = saved.SavedRequest.load(path)
        except ChatcheckError as error:
            params.append(pytest.param(error, id=path.stem))
        else:
            marks = pytest.mark.surface(request.surface)
            params.append(pytest.param(request, id=path.stem, marks=marks))
    return params


def scenario_params(against: Literal["chat", "application"]) -> list[Any]:
    """A parameter for each scenario in test_data/scenarios, marked with its priority."""
    params = []
    for path in data_files("test_data/scenarios", ".yaml", ".yml"):
        try:
            params += [
                pytest.param(each, id=each.name, marks=getattr(pytest.mark, each.priority))
                for each in load_scenarios(path)
                if against in each.against
            ]
        except ChatcheckError as error:
            # Its priorities are unknown, so it must show in every lane, though only once.
            marks = [getattr(pytest.mark, name) for name in ("core", "high", "low", "recorded")]
            params += [pytest.param(error, id=path.name, marks=marks)] * (against == "chat")
    return params
