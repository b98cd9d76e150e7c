#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/generators/problem.hpp"
#include "core/io/piece_reader.hpp"
#include "dist/matrix/partition.hpp"
#include "dist/runtime/runtime.hpp"

namespace strake::detail {

/// What stands behind an Input: a model problem, or a file whose header every rank knows.
class Source {
 public:
  /// Collective. `scalar` is that option's value, and `on_warning` may be empty.
  Source(std::shared_ptr<Runtime> runtime, std::string name, const std::string& scalar,
         std::function<void(const std::string&)> on_warning);

  [[nodiscard]] const std::shared_ptr<Runtime>& runtime() const { return runtime_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::optional<Problem>& problem() const { return problem_; }
  [[nodiscard]] const Header& header() const { return header_; }

  void warn(const std::string& warning) const {
    if (on_warning_) on_warning_(warning);
  }

  /// A list has no sizes of its own.
  void expect_lines(Count lines) { header_.rows = header_.records = lines; }

  /// Values are read in double precision even so.
  void limit_to_single_precision() { header_.must_fit_single = true; }

  void keep_non_finite() { header_.keeps_non_finite = true; }

  /// Nothing is mirrored or refused, and the first rank reads all.
  void take_as_stored() { header_.as_stored = true; }
  /// Turns to the right-hand sides after the matrix, where the file has any.
  void skip_to_vectors() { header_ = header_of_vectors(name_, header_); }

  /// Refuses a plain list of numbers, and sizes past the limits.
  void require_matrix() const;

  /// Collective, once. The entries of this rank's rows, in the file's order.
  template <class T>
  EntryPieces<T> read_entries(const Partition& rows, bool transposed);

  /// Collective, once. Each rank parses its own part of a plain Matrix Market or PETSc file. The
  /// first rank streams any other, and the rest get null.
  template <class T>
  std::unique_ptr<PieceReader<T>> open_pieces();
  /// Collective. Refuses a file that ended early, and warns of one that may have. `pieces` is
  /// this rank's reader, at its end, or null.
  template <class T>
  void require_complete(const PieceReader<T>* pieces);

 private:
  void require_same_file(const InputFile& file) const;
  /// Points the reader at this rank's bytes, and returns the records before them.
  Count claim_byte_range(LineReader& reader);
  template <class T>
  std::unique_ptr<PieceReader<T>> open_rows_of_petsc();

  std::shared_ptr<Runtime> runtime_;
  std::string name_;
  std::function<void(const std::string&)> on_warning_;
  std::optional<Problem> problem_;
  std::optional<LineReader> reader_;
  Header header_;
  Count seekable_size_ = -1;
};

}  // namespace strake::detail
