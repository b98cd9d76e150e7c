#include <strake/structure.hpp>

#include "dist/api/states.hpp"
#include "dist/problem/fixed_unknowns.hpp"

namespace strake {

using namespace detail;

template <class T>
Structure find_structure(const Matrix<T>& a) {
  const auto& matrix = Access::state(a).matrix;
  return matrix.runtime.enter("find_structure", [&] {
    if (matrix.rows.total() != matrix.columns.total() || matrix.entries == 0) return Structure();
    Problem given(matrix);
    given.find_fixed_unknowns();
    auto& problem = given.remaining();
    const FoundStructure& found = problem.structure();
    Structure structure{.fixed_unknowns = given.fixed() != nullptr ? given.fixed()->count() : 0,
                        .constraints = found.constraints,
                        .eliminable_constraints = found.eliminable,
                        .border_rows = found.border,
                        .node_size = unknowns_at_a_node(problem),
                        .is_by_component = found.components.is_by_component,
                        .is_scattered = static_cast<bool>(found.scattered),
                        .pressure = found.pressure};
    if (constant_null_vector(given)) {
      structure.constant_null_field = 1;
    } else if (found.constraints == 0 && annihilates_constants(matrix, given.product)) {
      structure.constant_null_field = 0;
    }
    return structure;
  });
}

#define STRAKE_INSTANTIATE(T) template Structure find_structure(const Matrix<T>&);
STRAKE_EACH_PUBLIC_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake
