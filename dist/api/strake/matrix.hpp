#pragma once

#include <strake/context.hpp>
#include <strake/input.hpp>

#include <cstdint>
#include <memory>
#include <span>

namespace strake {

/// Later releases may add members.
struct MatrixInfo {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;  ///< Both triangles, duplicates summed, stored zeros kept.
  double frobenius_norm = 0;
  bool symmetric = false;
  bool hermitian = false;
  std::int64_t zero_diagonals = 0;  ///< Stored or missing.
};

/// A sparse matrix whose consecutive rows lie on consecutive ranks' devices. Copies share it.
template <class T>
class Matrix {
 public:
  /// Copies this rank's compressed rows from the host; they follow those of the ranks before it.
  /// `offsets` starts at 0. `columns` are global, from 0, in any order; duplicates are summed.
  Matrix(const Context& context, std::int64_t cols, std::span<const std::int64_t> offsets,
         std::span<const std::int64_t> columns, std::span<const T> values);

  /// Reads or generates it. Reads the option partition.
  explicit Matrix(Input input, const Options& options = {});

  [[nodiscard]] MatrixInfo info() const;

  // These are local.
  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] std::int64_t cols() const;
  [[nodiscard]] std::int64_t first_row() const;
  [[nodiscard]] std::int64_t local_rows() const;

 private:
  friend struct detail::Access;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace strake
