#pragma once

#include "core/operator.hpp"
#include "core/vector_space.hpp"
#include "kernels/krylov/control.hpp"

namespace strake::detail {

template <class K>
concept RunsSideBySide = cuda::kBuilt && K::kRunsSideBySide;

/// What a method for least squares needs besides the matrix.
template <class T>
struct LeastSquares {
  Operator<T>& adjoint;
  VectorSpace& unknowns;
  const T* scales;  ///< Of the columns; real and positive.
  double frobenius_norm;
  bool is_square;
};

constexpr int kLongestRestart = 1000;

/// What the driver lends a method. The addresses never change, so steps can be recorded.
///
/// A method runs on a block of right-hand sides in step. They share each product, preconditioning
/// and sum; all else is a kernel for each column, which `make(column)` returns.
template <class T>
struct KrylovWorkspace {
  static constexpr int kMostTotals = 12;

  VectorSpace& space;
  SystemOperator<T>& matrix;
  Preconditioner<T>* preconditioner;  ///< Null for the identity.
  const LeastSquares<T>* least_squares;
  Control* controls;
  double* totals;        ///< Room for kMostTotals for each column.
  MultiVectorView<T> r;  ///< The right-hand sides at start(); then the method's to overwrite.
  MultiVectorView<T> x;  ///< Zero at start(); the run's best iterates after conclude().
  Count first_row;
  int restart;

  [[nodiscard]] int width() const { return static_cast<int>(r.columns); }
  [[nodiscard]] MultiVector<T> vectors() const { return {space.device(), space.size(), width()}; }
  template <class V>
  [[nodiscard]] Buffer<V> scalars(Count each = 1) const {
    return {space.device(), each * width()};
  }

  [[nodiscard]] LaggingIterate<T> iterate(int column, MultiVectorView<T> best) const {
    return {controls + column, x[column], best[column]};
  }

  /// Where precondition() leaves its result for `in`: no copy is made for the identity.
  [[nodiscard]] MultiVectorView<const T> preconditioned(MultiVectorView<const T> in,
                                                        MultiVectorView<T> out) const {
    return preconditioner != nullptr ? MultiVectorView<const T>(out) : in;
  }
  MultiVectorView<const T> precondition(MultiVectorView<const T> in, MultiVectorView<T> out) const {
    if (preconditioner != nullptr) preconditioner->apply(in, out);
    return preconditioned(in, out);
  }
  /// The `out` of precondition().
  [[nodiscard]] MultiVector<T> preconditioned_vectors() const {
    return preconditioner != nullptr ? vectors() : MultiVector<T>();
  }

  /// y = A·v, and wᴴy in `dots`, which has kParts<T> for each column.
  void multiply_and_dot(MultiVectorView<const T> v, MultiVectorView<T> y,
                        MultiVectorView<const T> w, double* dots) const {
    matrix.apply_and_dot(v, y, w, dots);
    space.communicator().sum(dots, width() * kParts<T>);
  }

  /// Within a step, what enqueue(column) enqueues stops with that column.
  template <class Enqueue>
  void each_column(Enqueue enqueue) const {
    Device& device = space.device();
    for (int c = 0; c < width(); ++c) {
      const StopFlagScope scope(device,
                                device.stop_flag() != nullptr ? &controls[c].stop_flag : nullptr);
      enqueue(c);
    }
  }

  template <class Make>
  void each(Make make) const {
    each(space.size(), make);
  }
  template <class Make>
  void each(Count size, Make make) const {
    if constexpr (RunsSideBySide<decltype(make(0))>) {
      if (is_block_on_gpu()) return cuda::for_each_column(space.device(), size, side_by_side(make));
    }
    each_column([&](int c) { for_each(space.device(), size, make(c)); });
  }

  /// Reduces, then calls each kernel's finish on the device. With no other rank that is one launch.
  template <class Make>
  void reduce_and_finish(Make make) const {
    reduce_and_finish(space.size(), make);
  }
  template <class Make>
  void reduce_and_finish(Count size, Make make) const {
    const bool is_alone = space.communicator().size() == 1;
    const int count = reduce_locally(size, make, is_alone ? nullptr : totals);
    if (is_alone) return;
    space.communicator().sum(totals, count);
    finish(make);
  }

  /// The same, with the products and the preconditioning in meanwhile() overlapping the sum.
  template <class Make, class Meanwhile>
  void reduce_during(Make make, Meanwhile meanwhile) const {
    Communicator& communicator = space.communicator();
    const int count = reduce_locally(space.size(), make, totals);
    if (has_callbacks()) {  // They may have sums of their own.
      communicator.sum(totals, count);
      meanwhile();
    } else {
      communicator.start_sum(totals, count);
      meanwhile();
      communicator.finish_sum();
    }
    finish(make);
  }

 private:
  [[nodiscard]] bool has_callbacks() const {
    return !matrix.is_recordable() ||
           (preconditioner != nullptr && !preconditioner->is_recordable());
  }
  [[nodiscard]] bool is_block_on_gpu() const {
    return width() > 1 && space.device().backend() == Backend::cuda;
  }
  template <class Make>
  [[nodiscard]] auto side_by_side(Make make) const {
    SideBySide<decltype(make(0))> kernels{{}, {}, width()};
    each_column([&](int c) {
      kernels.columns[c] = make(c);
      kernels.stop_flags[c] = space.device().stop_flag();
    });
    return kernels;
  }

  /// Returns the number of totals.
  template <class Make>
  int reduce_locally(Count size, Make make, double* out) const {
    constexpr Count kSums = decltype(make(0))::kSums;
    static_assert(kSums <= kMostTotals);
    if constexpr (RunsSideBySide<decltype(make(0))>) {
      if (is_block_on_gpu()) {
        cuda::reduce_columns(space.device(), size, side_by_side(make), out);
        return width() * kSums;
      }
    }
    each_column([&](int c) {
      reduce(space.device(), size, make(c), out != nullptr ? out + c * kSums : nullptr);
    });
    return width() * kSums;
  }
  template <class Make>
  void finish(Make make) const {
    using K = decltype(make(0));
    each(1, [&](int c) { return FinishLater<K>{make(c), totals + c * K::kSums}; });
  }
};

}  // namespace strake::detail
