#pragma once

#include <optional>

#include "core/formats/format_product.hpp"
#include "core/formats/stored.hpp"
#include "dist/api/callers_arrays.hpp"

namespace strake {
namespace detail {

template <class T>
struct LocalState {
  using N = Native<T>;

  LocalState(std::shared_ptr<Runtime> shared_runtime, Memory where, Arrays<N> wrapped)
      : runtime(std::move(shared_runtime)), memory(where), arrays(std::move(wrapped)) {}
  LocalState(std::shared_ptr<Runtime> shared_runtime, Memory where, Stored<N> made, bool sorted)
      : LocalState(std::move(shared_runtime), where, made.arrays()) {
    owned = std::move(made);
    is_sorted = sorted;
    device().wait();
  }

  [[nodiscard]] Device& device() const { return device_for(*runtime, memory); }

  /// Before a call reads the arrays, whose values the caller may be changing on its stream.
  void follow_caller() const { device().follow(runtime->callers_stream); }

  /// Calls body with the matrix as sorted CSR from 0, which is a copy only if it has to be.
  template <class Body>
  auto with_csr(Body body) const {
    follow_caller();
    if (is_sorted && arrays.format.name == "csr" && arrays.base == 0) return body(arrays.as_csr());
    return body(to_csr(device(), arrays).view());
  }

  std::shared_ptr<Runtime> runtime;
  Memory memory;
  Arrays<N> arrays;
  std::optional<Stored<N>> owned;
  bool is_sorted = false;  ///< Also free of duplicates, with offsets from the base.
  Index used_slots = 0;    ///< Of a list.
  std::optional<FormatProduct<N>> product;
};

}  // namespace detail

/// Members of its own would be exported with LocalMatrix's.
template <class T>
struct LocalMatrix<T>::State : detail::LocalState<T> {
  using detail::LocalState<T>::LocalState;
};

}  // namespace strake
