// Reads PETSc's binary files. A sparse matrix is stored as its class id and its numbers of rows,
// columns and entries, followed by each row's length, all column indices and all values. A vector
// is its class id, its length and its values. Everything is big-endian, and the file does not
// record the width of an index or a value.
#pragma once

#include <memory>

#include "core/io/piece_reader.hpp"

namespace strake::detail {

/// PETSc's MAT_FILE_CLASSID and VEC_FILE_CLASSID.
constexpr Count kPetscMatrixClass = 1211216;
constexpr Count kPetscVectorClass = 1211214;
/// This value in place of the number of entries marks a dense matrix, stored row by row.
constexpr Count kPetscDenseMark = -1;

/// The bytes at which the column indices and the values start.
Count petsc_columns_offset(const Header& header);
Count petsc_values_offset(const Header& header);

bool starts_as_petsc(std::string_view bytes);
/// Eight-byte values are taken as real doubles until choose_petsc_scalar decides otherwise.
Header read_petsc_header(const FileName& path);
/// Decides whether eight-byte values are real or complex. `scalar` is the value of that option.
/// Under "auto" it throws if a matrix's values are ambiguous; for a lone vector, the decision waits
/// for the system that it is read for. Returns a warning if the values contradict the option, and
/// otherwise an empty string.
std::string choose_petsc_scalar(const FileName& path, Header& header, std::string_view scalar);
/// Throws if the file's scalar type is still ambiguous.
void require_petsc_scalar(const FileName& path, const Header& header);
/// The header of the vector after the matrix, or of the first object if that is dense.
Header petsc_vectors(const FileName& path, const Header& first);

/// The number of entries in the rows [first_row, end_row). If their lengths add up to more than the
/// file holds, it is some number above header.records.
Count count_petsc_entries(const FileName& path, const Header& header, Count first_row,
                          Count end_row);

template <class T>
std::unique_ptr<PieceReader<T>> open_petsc(const FileName& path, const Header& header,
                                           Count first_row, Count end_row, Count entries_before);

}  // namespace strake::detail
