import pytest

from tests.explore.browser import lab_page


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    """One JupyterLab for all the browser tests: its page, and the folder that it shows."""
    folder = tmp_path_factory.mktemp("a lab")
    with lab_page(folder) as page:
        yield page, folder
