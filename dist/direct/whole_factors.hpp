#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/operator.hpp"

namespace strake::detail {

/// Of a whole matrix, by the method dense or direct.
template <class T>
struct WholeFactors {
  /// Its apply() is collective, waits, and cannot be recorded.
  std::unique_ptr<Preconditioner<T>> inverse;
  std::optional<Count> zero_pivot;  ///< The column in which a dense LU found nothing to pivot on.
  std::string factorisation;
  std::string place;
  Count nullity = 0;  ///< The null pivots that sparse factors have passed over.
  Count entries = 0;  ///< Of sparse factors.
};

}  // namespace strake::detail
