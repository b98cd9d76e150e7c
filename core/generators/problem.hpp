// The model problems, named as NAME:N.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/formats/csr.hpp"
#include "kernels/generators/generate.hpp"

namespace strake::detail {

struct Problem {
  ProblemKind kind;
  Count n;
  Count rows;
  Count least_row_length;  ///< A lower bound on the mean, at sizes near the limits.
};

/// Nothing if `name` does not start with a problem's name; an error if its size is bad.
std::optional<Problem> parse_problem(std::string_view name);

/// What to tell someone who may have meant a problem by `name`; nothing if it looks like a path.
std::string problem_advice(std::string_view name);

/// Some rows of a problem. Their lengths come first, since they decide the partition.
class RowGenerator {
 public:
  RowGenerator(Device& device, const Problem& problem, Count first_row, Count end_row);

  [[nodiscard]] Count entries() const { return entries_; }
  [[nodiscard]] std::vector<Index> row_lengths() const { return lengths_.to_host(0, rows_); }

  template <class T>
  GlobalRows<T> generate() &&;

 private:
  Device* device_;
  Index rows_;
  Buffer<double> stiffness_;
  ProblemRows source_;
  Buffer<Index> lengths_;
  Count entries_;
};

}  // namespace strake::detail
