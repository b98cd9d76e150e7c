import pytest
from strake._borrowed import BorrowedMatrix


@pytest.fixture
def set_ups(monkeypatch):
    """The matrices that have been handed to the library."""
    made = []
    to_matrix = BorrowedMatrix.to_matrix

    def counted(matrix, context):
        made.append(matrix.shape)
        return to_matrix(matrix, context)

    monkeypatch.setattr(BorrowedMatrix, "to_matrix", counted)
    return made
