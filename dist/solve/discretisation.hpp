// Checks what a caller tells of the discretisation, and brings it into the solver's numbering.
#pragma once

#include <span>

#include "dist/matrix/submatrix.hpp"
#include "dist/partition/repartition.hpp"
#include "dist/problem/problem.hpp"

namespace strake::detail {

/// See LinearSystem. Only the Schur matrix must outlive the solver.
template <class T>
struct GivenDiscretisation {
  std::optional<std::span<const std::int32_t>> fields = {};
  const DistMatrix<T>* schur_matrix = nullptr;
  const DistMatrix<T>* gradient = nullptr;
  const DistVectors<double>* coordinates = nullptr;

  /// Whether some of it is tied to the given order of the rows.
  [[nodiscard]] bool keeps_rows_in_place() const {
    return schur_matrix != nullptr || gradient != nullptr;
  }
};

/// Collective. Refuses sizes and values that do not fit the matrix, and options that would lose
/// them.
template <class T>
void check_discretisation(const DistMatrix<T>& matrix, const GivenDiscretisation<T>& given,
                          const Options& options);

/// The solver's own copy of checked data. The calls are collective.
template <class T>
class AdoptedDiscretisation {
 public:
  /// `repartition` may be null.
  AdoptedDiscretisation(const DistMatrix<T>& matrix, const GivenDiscretisation<T>& given,
                        const Repartition<T>* repartition);

  [[nodiscard]] const Discretisation<T>& view() const { return view_; }

 private:
  void adopt_gradient(const DistMatrix<T>& matrix, const GivenDiscretisation<T>& given);

  Discretisation<T> view_;
  std::unique_ptr<DistMatrix<T>> gradient_;
  std::unique_ptr<DistVectors<double>> vertices_;
};

/// Collective. The rigid-body modes, if each node has as many unknowns as it has coordinates. The
/// problem is that of the given rows.
template <class T>
std::optional<DistVectors<T>> rigid_body_modes(Problem<T>& problem,
                                               const DistVectors<double>& coordinates);

}  // namespace strake::detail
