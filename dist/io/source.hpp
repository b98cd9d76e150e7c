#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/formats/assembly.hpp"
#include "core/io/header.hpp"
#include "core/io/problem.hpp"
#include "dist/matrix/partition.hpp"
#include "dist/runtime/runtime.hpp"

namespace strake::detail {

/// What stands behind an Input: a model problem, or a file whose header every rank knows.
class Source {
 public:
  /// Collective.
  Source(std::shared_ptr<Runtime> runtime, std::string name);

  [[nodiscard]] const std::shared_ptr<Runtime>& runtime() const { return runtime_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::optional<Problem>& problem() const { return problem_; }
  [[nodiscard]] const Header& header() const { return header_; }

  /// A list has no sizes of its own.
  void expect_lines(Count lines) { header_.rows = header_.records = lines; }

  /// Values are read in double precision even so.
  void limit_to_single_precision() { header_.must_fit_single = true; }

  /// Collective, once. The entries of this rank's rows, in the file's order. Each rank parses its
  /// own bytes of a plain file; the first rank streams a gzipped one or a pipe.
  template <class T>
  EntryPieces<T> read_entries(const Partition& rows, bool transposed);

 private:
  /// Points the reader at this rank's bytes, and returns the records before them.
  Count claim_byte_range();

  std::shared_ptr<Runtime> runtime_;
  std::string name_;
  std::optional<Problem> problem_;
  std::optional<LineReader> reader_;
  Header header_;
  Count seekable_size_ = -1;
};

}  // namespace strake::detail
