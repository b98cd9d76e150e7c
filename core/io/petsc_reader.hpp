// PETSc's binary files. A sparse matrix is its class, rows, columns and entries, then each row's
// length, all column indices and all values. A vector is its class, rows and values. All is
// big-endian, and nothing says how wide an index or a value is.
#pragma once

#include <memory>

#include "core/io/piece_reader.hpp"

namespace strake::detail {

constexpr Count kPetscMatrixClass = 1211216;
constexpr Count kPetscVectorClass = 1211214;
/// In place of the number of entries, it marks a dense matrix, whose values follow by rows.
constexpr Count kPetscDenseMark = -1;

bool starts_as_petsc(std::string_view bytes);
/// Values of eight bytes are real doubles until choose_petsc_scalar says otherwise.
Header read_petsc_header(const std::string& path);
/// `scalar` is that option's value. Refuses "auto" where a matrix's values leave a doubt; that of a
/// lone vector waits for the system it is read for. Returns a warning if the values contradict the
/// option, and else nothing.
std::string choose_petsc_scalar(const std::string& path, Header& header, std::string_view scalar);
/// Refuses a file whose scalar is still in doubt.
void require_petsc_scalar(const std::string& path, const Header& header);
/// That of the vector after the matrix, or of the first object if that is dense.
Header petsc_vectors(const std::string& path, const Header& first);

/// The entries in the rows [first_row, end_row), or a number past the file's if their lengths are.
Count count_petsc_entries(const std::string& path, const Header& header, Count first_row,
                          Count end_row);

template <class T>
std::unique_ptr<PieceReader<T>> open_petsc(const std::string& path, const Header& header,
                                           Count first_row, Count end_row, Count entries_before);

}  // namespace strake::detail
