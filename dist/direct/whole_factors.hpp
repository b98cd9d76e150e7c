#pragma once

#include <optional>
#include <string>

#include "core/operator.hpp"

namespace strake::detail {

/// What a complete factorisation has found.
struct Factorised {
  std::string factorisation;             ///< "cholesky", "ldlt" or "lu".
  std::string place;                     ///< The library, and where it ran.
  std::optional<Count> zero_pivot = {};  ///< The column in which a dense LU found no pivot.
  Count nullity = 0;                     ///< The null pivots that sparse factors have set aside.
  Count entries = 0;                     ///< Of sparse factors.
  bool is_accurate = true;               ///< False if static pivots have not been enough.
  /// Symbolic work that the values have forced it to do again.
  std::optional<double> analysis_seconds = {};
};

/// A complete factorisation of a matrix, which must outlive it. Making one does any symbolic work.
/// All its calls are collective and may wait for the host, apply() too.
template <class T>
class WholeFactors : public Preconditioner<T> {
 public:
  /// Factorises the matrix's present values.
  virtual Factorised factorise(bool may_be_positive_definite) = 0;
  [[nodiscard]] bool is_recordable() const final { return false; }
};

}  // namespace strake::detail
