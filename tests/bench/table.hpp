#pragma once

#include <string>
#include <vector>

#include "tests/bench/bench.hpp"

namespace strake::bench {

/// Prints rows as they come or, as JSON, all at the end. Only the first rank prints.
class Table {
 public:
  Table(const Session& session, std::string routine, bool json);

  void add(const Row& row);
  /// Returns whether every row was ok.
  [[nodiscard]] bool finish() const;

 private:
  void print(const std::string& text) const;

  std::string routine_;
  std::string hardware_;
  std::string libraries_;
  bool is_first_;
  bool json_;
  std::vector<Row> rows_;
};

void print_error(const Error& error, bool json);

}  // namespace strake::bench
