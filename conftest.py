import pytest

from mtlab.runs.process import tune_process

tune_process()


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers(config):
    """The whole suite runs on all cores. Chosen tests run in this process, which starts sooner."""
    cores = yield
    return 0 if config.option.file_or_dir or config.option.keyword else cores


@pytest.fixture(autouse=True)
def _empty_folder_for_doctests(request):
    """Some docstring examples write files."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
