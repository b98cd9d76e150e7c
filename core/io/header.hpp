// The header of an input file in any format. It is plain data, so that rank 0 can broadcast it.
#pragma once

#include "core/io/fortran_fields.hpp"
#include "core/io/line_reader.hpp"
#include "core/io/scalar_guess.hpp"

namespace strake::detail {

enum class Layout {
  coordinate,
  array,
  petsc_sparse,
  petsc_dense,
  boeing_sparse,
  boeing_dense,
  streamed_sparse,  ///< Any other format, whose entries come from OpenObject::next.
  streamed_dense
};
enum class Field { real, complex, pattern };
enum class Symmetry { general, symmetric, skew, hermitian };

struct Header {
  Layout layout = Layout::streamed_dense;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  bool has_one_index = false;         ///< A Matrix Market "vector".
  bool may_start_with_names = false;  ///< A table's first row may number its columns.
  bool has_more_objects = false;      ///< Something follows the first matrix or vector.
  Count rows = 0;
  Count columns = 0;
  Count records = 0;  ///< The entries that must follow. A stream promises none.
  Count last_line = 0;
  Count data_offset = 0;
  Count empty_line = 0;  ///< The first line of a table that may be a row with no values; else 0.

  struct Petsc {
    int index_bytes = 0;
    int scalar_bytes = 0;
    ScalarGuess guess = ScalarGuess::real;  ///< For values of eight bytes.
    Count vector_rows = 0;
    Count vector_offset = 0;  ///< Of the values of a vector that follows the matrix; else 0.
  };
  Petsc petsc;
  struct Boeing {
    FortranFormat pointers;
    FortranFormat indices;
    FortranFormat values;
    FortranFormat vectors;
    Count vector_count = 0;  ///< The full right-hand sides that follow the matrix.
  };
  Boeing boeing;

  // The caller sets these before it reads the entries.
  bool must_fit_single = false;
  bool keeps_non_finite = false;
  bool as_stored = false;  ///< Symmetry is not expanded, and no index or value is rejected.

  [[nodiscard]] bool is_petsc() const {
    return layout == Layout::petsc_sparse || layout == Layout::petsc_dense;
  }
  [[nodiscard]] bool is_boeing() const {
    return layout == Layout::boeing_sparse || layout == Layout::boeing_dense;
  }
  [[nodiscard]] bool is_market() const {
    return layout == Layout::coordinate || layout == Layout::array;
  }
  [[nodiscard]] bool is_streamed() const {
    return layout == Layout::streamed_sparse || layout == Layout::streamed_dense;
  }
  [[nodiscard]] bool is_dense() const {
    return layout == Layout::array || layout == Layout::petsc_dense ||
           layout == Layout::streamed_dense;
  }
};

/// The error message for a text file that has `found` records, unlike what its header says.
std::string count_mismatch(const Header& header, const std::string& found);

/// That of Matrix Market, PETSc or Harwell-Boeing. For any other text it returns nothing, and
/// leaves the reader at the first line that is no comment.
std::optional<Header> read_header(LineReader& reader);

/// The header of the right-hand sides that follow the matrix, or `header` itself if the file holds
/// only vectors. Throws if a PETSc or Harwell-Boeing file has only a sparse matrix.
Header header_of_vectors(const FileName& path, const Header& header);

}  // namespace strake::detail
