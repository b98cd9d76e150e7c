import pytest
import strake
from grids import laplacian


@pytest.fixture(scope="session")
def direct():
    """Skips a test where the method direct is not built, as under Debian's MPICH."""
    try:
        strake.Solver(laplacian(2), method="direct").close()
    except strake.Error as error:
        if error.code != "unavailable":
            raise
        pytest.skip(str(error))
