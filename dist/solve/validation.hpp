// Checks what a solver has been asked for, once, before any plan is made.
#pragma once

#include <strake/options.hpp>

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Collective. Checks the options against the matrix and its context, and fills in what those
/// decide.
template <class T>
Options validate_options(const DistMatrix<T>& matrix, Options options);

/// What a caller has given beside the matrices.
struct Given {
  bool has_product;
  bool has_preconditioner;
  bool has_near_nullspace;
  Count null_vectors;  ///< −1 if there is no such array.
};

/// Collective. Refuses what does not go together, and fills in what callbacks decide.
/// `precond_matrix` may be null.
template <class T>
void validate_side_data(const DistMatrix<T>& matrix, const DistMatrix<T>* precond_matrix,
                        const Given& given, Options& options);

/// Local. Validated options, with those that hold for one solve put in. It refuses any others.
Options with_overrides(Options options, const Options& overrides);

}  // namespace strake::detail
