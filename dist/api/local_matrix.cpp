#include <bit>

#include "core/toolbox/check.hpp"
#include "dist/api/local_matrix_state.hpp"
#include "dist/matrix/global_rows.hpp"
#include "kernels/formats/lists.hpp"

namespace strake {

using namespace detail;

template <class T>
LocalMatrix<T>::LocalMatrix(std::shared_ptr<State> state) : state_(std::move(state)) {}

template <class T>
LocalMatrix<T>::LocalMatrix(const Context& context, const SparseArrays<T>& arrays)
    : state_(std::make_shared<State>(Access::pointer(context), arrays.memory,
                                     native_arrays(Access::state(context), arrays))) {
  const auto& wrapped = state_->arrays;
  if (wrapped.format.family == Family::dense) return;
  Device& device = state_->device();
  const auto first_fault = [&](bool sorted) {
    return find_fault(
        device, checked_arrays(wrapped),
        {.declared = {.sorted = sorted}, .allows_duplicates = true, .allows_any_value = true});
  };
  if (first_fault(true).fault != Fault::ok) {
    require_valid(first_fault(false));
  } else if (wrapped.format.name == "csr") {
    Index first_offset = 0;
    device.transfer(&first_offset, wrapped.parts[kOffsets], sizeof(Index));
    state_->is_sorted = first_offset == wrapped.base;
  }
}

template <class T>
LocalMatrix<T>::LocalMatrix(const Matrix<T>& matrix) {
  const auto& whole = Access::state(matrix);
  Device& device = device_for(*whole.runtime, Memory::device);
  const Index columns = to_index(whole.matrix.columns.total(), "columns");
  auto rows = rows_of(whole.matrix);
  const Shape shape{{}, rows.rows(), columns};
  Csr<Native<T>> csr{std::move(rows.offsets), {device, rows.entries()}, std::move(rows.values), {}};
  for_each(device, csr.entries(), NarrowColumns{rows.columns.data(), csr.columns.data()});
  state_ = std::make_shared<State>(whole.runtime, Memory::device,
                                   Stored<Native<T>>(shape, std::move(csr)), true);
}

template <class T>
SparseArrays<T> LocalMatrix<T>::arrays() const {
  const State& state = Access::state(*this);
  const auto& a = state.arrays;
  return {a.format.name,
          state.memory,
          a.rows,
          a.columns,
          a.slots,
          a.width,
          a.base,
          a.parts[kOffsets],
          a.parts[kRowIndices],
          a.parts[kColumnIndices],
          a.parts[kLengths],
          a.parts[kLinks],
          reinterpret_cast<const T*>(a.values)};
}

template <class T>
LocalMatrix<T> LocalMatrix<T>::convert(std::string_view format, int base) const {
  const State& state = Access::state(*this);
  const Format target = Format::parse(format);
  const auto& source = state.arrays;
  require_base(base);
  if (target.name == "csr" && base == 0 && source.format.name != "csr") {
    state.follow_caller();
    Stored<Native<T>> csr({target, source.rows, source.columns}, to_csr(state.device(), source));
    return LocalMatrix(std::make_shared<State>(state.runtime, state.memory, std::move(csr), true));
  }
  return state.with_csr([&](const auto& csr) {
    auto made =
        std::make_shared<State>(state.runtime, state.memory,
                                from_csr(state.device(), csr, source.columns, target, base), true);
    made->used_slots = csr.entries;
    return LocalMatrix(made);
  });
}

template <class T>
LocalMatrix<T> LocalMatrix<T>::transfer(Memory memory) const {
  const State& state = Access::state(*this);
  Runtime& runtime = *state.runtime;
  state.follow_caller();
  auto made = std::make_shared<State>(
      state.runtime, memory,
      Stored<Native<T>>::copy_of(device_for(runtime, memory), runtime.device(), state.arrays),
      state.is_sorted);
  made->used_slots = state.used_slots;
  return LocalMatrix(made);
}

template <class T>
void LocalMatrix<T>::multiply(const T* x, T* y) const {
  State& state = Access::state(*this);
  const auto* operand = native_array(*state.runtime, state.memory, x, state.arrays.columns, "x");
  auto* result = native_array(*state.runtime, state.memory, y, state.arrays.rows, "y");
  if (std::less()(x, y + state.arrays.rows) && std::less<const T*>()(y, x + state.arrays.columns)) {
    fail(ErrorCode::invalid_argument, "x and y overlap");
  }
  if (!state.product) state.product.emplace(state.device(), state.arrays);
  state.product->enqueue(operand, result);
  state.device().wait();
}

template <class T>
void LocalMatrix<T>::insert(std::int64_t row, std::int64_t column, T value) {
  State& state = Access::state(*this);
  const auto& a = state.arrays;
  if (a.format.family != Family::list || !state.owned)
    fail(ErrorCode::invalid_argument, "only csrlist takes insertions, not {}", a.format.name);
  if (row < 0 || row >= a.rows || column < 0 || column >= a.columns) {
    fail(ErrorCode::invalid_argument, "({}, {}), counted from 0, is outside a {} x {} matrix", row,
         column, a.rows, a.columns);
  }
  if (state.used_slots == a.slots) {
    // Rebuilt, it has spare slots again.
    state.owned = state.with_csr([&](const auto& csr) {
      return from_csr(state.device(), csr, a.columns, a.format, a.base);
    });
    state.arrays = state.owned->arrays();
  }
  auto& parts = state.owned->parts;
  state.product.reset();
  for_each(state.device(), 1,
           InsertIntoList<Native<T>>{
               parts[kOffsets].data(), parts[kLinks].data(), parts[kRowIndices].data(),
               parts[kColumnIndices].data(), state.owned->values.data(), a.base,
               static_cast<Index>(row + a.base), static_cast<Index>(column + a.base),
               std::bit_cast<Native<T>>(value), state.used_slots});
  if (parts[kColumnIndices].to_host(state.used_slots, 1).front() != kPadding) ++state.used_slots;
}

STRAKE_INSTANTIATE_PUBLIC(LocalMatrix)

}  // namespace strake
