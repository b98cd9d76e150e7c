#pragma once

#include <optional>

#include "core/formats/row_slots.hpp"
#include "core/formats/stored.hpp"
#include "dist/api/callers_arrays.hpp"

namespace strake {

template <class T>
struct LocalMatrix<T>::State {
  using N = detail::Native<T>;

  State(std::shared_ptr<detail::Runtime> shared_runtime, Memory where, detail::Arrays<N> wrapped)
      : runtime(std::move(shared_runtime)), memory(where), arrays(std::move(wrapped)) {}
  State(std::shared_ptr<detail::Runtime> shared_runtime, Memory where, detail::Stored<N> made,
        bool sorted)
      : State(std::move(shared_runtime), where, made.arrays()) {
    owned = std::move(made);
    is_sorted = sorted;
    device().wait();
  }

  [[nodiscard]] detail::Device& device() const { return detail::device_for(*runtime, memory); }

  /// Calls body with the matrix as sorted CSR from 0, which is a copy only if it has to be.
  template <class Body>
  auto with_csr(Body body) const {
    if (is_sorted && arrays.format.name == "csr" && arrays.base == 0) return body(arrays.as_csr());
    return body(detail::to_csr(device(), arrays).view());
  }

  std::shared_ptr<detail::Runtime> runtime;
  Memory memory;
  detail::Arrays<N> arrays;
  std::optional<detail::Stored<N>> owned;
  bool is_sorted = false;        ///< Also free of duplicates, with offsets from the base.
  detail::Index used_slots = 0;  ///< Of a list.
  std::optional<detail::FormatProduct<N>> product;
};

}  // namespace strake
