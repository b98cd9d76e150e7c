#pragma once

#include "core/operator.hpp"
#include "core/vector_space.hpp"
#include "kernels/krylov/control.hpp"

namespace strake::detail {

/// Whether a GPU can run the kernel K for all columns in one launch.
template <class K>
concept IsBatchable = cuda::kBuilt && K::kIsBatchable;

/// What a method for least squares needs besides the matrix.
template <class T>
struct LeastSquares {
  Operator<T>& adjoint;
  VectorSpace& unknowns;
  const T* scales;  ///< The column scaling D, which is real and positive.
  double frobenius_norm;
  bool is_square;
};

/// GMRES sums a whole column of its Hessenberg matrix over the ranks in one reduction, for all
/// right-hand sides. Communicator::kMostSums bounds the size of that.
constexpr int kMaxRestart = 1000;

/// The operators and storage that the driver gives a method. The addresses never change, so steps
/// can be recorded in a graph.
///
/// A method advances several right-hand sides in lockstep. They share each product, application of
/// the preconditioner and reduction. All other work is one kernel for each column, which the method
/// supplies as `make(column)`.
template <class T>
struct KrylovWorkspace {
  /// The most sums that a kernel may reduce. Complex IDR(4) needs 11.
  static constexpr int kMostTotals = 12;

  VectorSpace& space;
  SystemOperator<T>& matrix;
  Preconditioner<T>* preconditioner;  ///< Null for the identity.
  const LeastSquares<T>* least_squares;
  Control* controls;
  double* totals;        ///< Storage for kMostTotals sums for each column.
  MultiVectorView<T> r;  ///< The right-hand sides at start(). The method may overwrite them.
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
  /// Allocates the `out` of precondition(), which is empty for the identity.
  [[nodiscard]] MultiVector<T> preconditioned_vectors() const {
    return preconditioner != nullptr ? vectors() : MultiVector<T>();
  }

  /// y = A·v, and wᴴy in `dots`, which has kParts<T> for each column.
  void multiply_and_dot(MultiVectorView<const T> v, MultiVectorView<T> y,
                        MultiVectorView<const T> w, double* dots) const {
    matrix.apply_and_dot(v, y, w, dots);
    space.communicator().sum(dots, width() * kParts<T>);
  }

  /// Calls enqueue(column) for each column. Within a step, the kernels that it enqueues obey that
  /// column's stop flag.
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
    if constexpr (IsBatchable<decltype(make(0))>) {
      if (is_multivector_on_gpu())
        return cuda::for_each_column(space.device(), size, batched_columns(make));
    }
    each_column([&](int c) { for_each(space.device(), size, make(c)); });
  }

  /// Reduces over all ranks, and then calls each kernel's finish() on the device. On a single rank
  /// that is one launch.
  template <class Make>
  void reduce_and_finish(Make make) const {
    reduce_and_finish(space.size(), make);
  }
  template <class Make>
  void reduce_and_finish(Count size, Make make) const {
    const bool is_single_rank = space.communicator().size() == 1;
    const int count = reduce_locally(size, make, is_single_rank ? nullptr : totals);
    if (is_single_rank) return;
    space.communicator().sum(totals, count);
    finish(make);
  }

  /// The same with this rank's sums alone.
  template <class Make>
  void reduce_and_finish_locally(Make make) const {
    reduce_locally(space.size(), make, nullptr);
  }

  /// Like reduce_and_finish, but the work that overlapped() enqueues runs during the reduction.
  template <class Make, class Overlapped>
  void reduce_during(Make make, Overlapped overlapped) const {
    Communicator& communicator = space.communicator();
    const int count = reduce_locally(space.size(), make, totals);
    if (has_callbacks()) {  // A callback may start reductions of its own.
      communicator.sum(totals, count);
      overlapped();
    } else {
      communicator.start_sum(totals, count);
      overlapped();
      communicator.finish_sum();
    }
    finish(make);
  }

 private:
  [[nodiscard]] bool has_callbacks() const {
    return !matrix.is_recordable() ||
           (preconditioner != nullptr && !preconditioner->is_recordable());
  }
  [[nodiscard]] bool is_multivector_on_gpu() const {
    return width() > 1 && space.device().backend() == Backend::cuda;
  }
  template <class Make>
  [[nodiscard]] auto batched_columns(Make make) const {
    BatchedColumns<decltype(make(0))> kernels{{}, {}, width()};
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
    if constexpr (IsBatchable<decltype(make(0))>) {
      if (is_multivector_on_gpu()) {
        cuda::reduce_columns(space.device(), size, batched_columns(make), out);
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
