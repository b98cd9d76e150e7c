// PETSc's binary files. A sparse matrix is its class, rows, columns and entries, then each row's
// length, all column indices and all values. A vector is its class, rows and values. All is
// big-endian, and nothing says how wide an index or a value is.
#pragma once

#include <memory>

#include "core/io/piece_reader.hpp"

namespace strake::detail {

constexpr Count kPetscMatrixClass = 1211216;

bool starts_as_petsc(std::string_view bytes);
Header read_petsc_header(const std::string& path);
/// That of the vector after the matrix.
Header petsc_vector(const Header& matrix);

/// The entries in the rows [first_row, end_row), or a number past the file's if their lengths are.
Count count_petsc_entries(const std::string& path, const Header& header, Count first_row,
                          Count end_row);

template <class T>
std::unique_ptr<PieceReader<T>> open_petsc(const std::string& path, const Header& header,
                                           Count first_row, Count end_row, Count entries_before);

}  // namespace strake::detail
