#include "core/preconditioners/factors.hpp"

#include "core/graphs/minimum_degree.hpp"
#include "core/graphs/run_ordering.hpp"
#include "core/preconditioners/fill.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// outer[inner], where an empty `outer` changes nothing.
Buffer<Index> composed(Device& device, const Buffer<Index>& outer, const Buffer<Index>& inner) {
  if (outer.size() == 0) return Buffer<Index>::copy_of(device, inner.data(), inner.size());
  Buffer<Index> both(device, inner.size());
  for_each(device, both.size(), Gather<Index>{inner.data(), outer.data(), both.data()});
  return both;
}

TriangleSpec stored_triangle(bool is_upper, bool is_adjoint) {
  return {.kind = {.is_upper = is_upper, .has_unit_diagonal = !is_upper},
          .transposes = is_adjoint,
          .conjugates = is_adjoint};
}

}  // namespace

Buffer<Index> elimination_order(Device& device, const CsrPattern& a, Index entries,
                                std::string_view ordering) {
  if (ordering == "min-degree") {
    const auto order = [](const HostPattern& pattern) { return minimum_degree_order(pattern); };
    return Buffer<Index>::from_host(device, run_ordering(HostPattern(device, a, entries), order));
  }
  return ordering == "multicolour" ? multicolour_order(device, a) : Buffer<Index>();
}

template <class T>
TriangularFactors<T>::TriangularFactors(Device& device, const CsrPattern& pattern, Index entries,
                                        const Buffer<Index>& order, std::optional<int> sweeps,
                                        bool is_adjoint)
    : device_(device),
      sweeps_(sweeps),
      lower_(device, pattern, entries, stored_triangle(is_adjoint, is_adjoint)),
      upper_(device, pattern, entries, stored_triangle(!is_adjoint, is_adjoint)),
      operand_rows_(composed(device, order, lower_.order())),
      middle_rows_(composed(device, positions_in(device, lower_.order()), upper_.order())),
      result_rows_(composed(device, order, upper_.order())) {}

template <class T>
void TriangularFactors<T>::set_values(const T* values) {
  static_cast<void>(lower_.set_values(values));
  static_cast<void>(upper_.set_values(values));
}

template <class T>
void TriangularFactors<T>::reserve(int columns) {
  middle_ = {device_, lower_.unknowns_size(columns)};
  unknowns_ = {device_, middle_.size()};
  guess_ = {device_, sweeps_ ? middle_.size() : 0};
}

template <class T>
void TriangularFactors<T>::apply(MultiVectorView<const T> x, MultiVectorView<T> y) {
  static_assert(kMaxRightHandSides <= kWidestPanel);
  const auto columns = static_cast<int>(x.columns);
  solve(lower_, {x.data, operand_rows_.data(), 1, x.stride}, {}, columns, middle_.data());
  solve(upper_, {middle_.data(), middle_rows_.data(), width_for(columns), 1},
        {y.data, result_rows_.data(), 1, y.stride}, columns, unknowns_.data());
}

template <class T>
void TriangularFactors<T>::solve(const SparseTriangle<T>& factor, Panel<const T> b, Panel<T> x,
                                 int columns, T* unknowns) {
  if (!sweeps_) return factor.solve_by_position(b, x, columns, unknowns);
  const T* guess = nullptr;
  for (int left = *sweeps_; left >= 0; --left) {
    T* next = left % 2 == 0 ? unknowns : guess_.data();
    factor.sweep(b, left == 0 ? x : Panel<T>{}, columns, guess, next);
    guess = next;
  }
}

#define STRAKE_INSTANTIATE(T) template class TriangularFactors<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
