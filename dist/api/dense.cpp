#include <bit>

#include "dist/api/callers_arrays.hpp"

namespace strake {

using namespace detail;

namespace {

template <class X, class Y>
void require_alike(const DenseView<X>& x, const DenseView<Y>& y) {
  if (x.rows != y.rows || x.columns != y.columns)
    fail(ErrorCode::invalid_argument, "x is {} x {}, but y is {} x {}", x.rows, x.columns, y.rows,
         y.columns);
  if (x.memory != y.memory)
    fail(ErrorCode::invalid_argument,
         "one of x and y lies on the host, and the other on the device");
}

template <class T>
void update(const Context& context, typename StridedUpdate<Native<T>>::Kind kind, T alpha,
            ReadView<T> x, DenseView<T> y) {
  Runtime& runtime = Access::state(context);
  require_alike(x, y);
  const StridedUpdate<Native<T>> kernel{kind, std::bit_cast<Native<T>>(alpha),
                                        strided(runtime, x, "x"), strided(runtime, y, "y")};
  Device& device = device_for(runtime, y.memory);
  for_each(device, y.rows * y.columns, kernel);
  device.wait();
}

/// The kernel's totals for each column.
template <class T, class K>
std::vector<Sums<K::kSums>> column_sums(Runtime& runtime, const DenseView<T>& like, K kernel) {
  constexpr Count kColumnsAtOnce = 65535;  // The most that a GPU's grid has.
  Device& device = device_for(runtime, like.memory);
  Buffer<Sums<K::kSums>> totals(device, like.columns);
  totals.zero();
  for (Count first = 0; first < like.columns && like.rows > 0; first += kColumnsAtOnce) {
    K shifted = kernel;
    shifted.prepare(first);
    reduce(device, like.rows, shifted, reinterpret_cast<double*>(totals.data() + first),
           static_cast<int>(std::min(kColumnsAtOnce, like.columns - first)));
  }
  return totals.to_host();
}

}  // namespace

template <class T>
void axpy(const Context& context, std::type_identity_t<T> alpha, ReadView<T> x, DenseView<T> y) {
  update<T>(context, StridedUpdate<Native<T>>::Kind::axpy, alpha, x, y);
}

template <class T>
void scale(const Context& context, std::type_identity_t<T> alpha, DenseView<T> x) {
  update<T>(context, StridedUpdate<Native<T>>::Kind::scale, alpha, x, x);
}

template <class T>
void copy(const Context& context, ReadView<T> x, DenseView<T> y) {
  update<T>(context, StridedUpdate<Native<T>>::Kind::copy, {}, x, y);
}

template <class T>
std::vector<T> dot(const Context& context, ReadView<T> x, ReadView<T> y) {
  Runtime& runtime = Access::state(context);
  require_alike(x, y);
  std::vector<T> dots;
  for (const auto& sums : column_sums(
           runtime, x, StridedDot<Native<T>>{strided(runtime, x, "x"), strided(runtime, y, "y")})) {
    dots.push_back(std::bit_cast<T>(from_parts<Native<T>>(sums.front(), sums.back())));
  }
  return dots;
}

template <class T>
std::vector<double> column_norms(const Context& context, ReadView<T> x) {
  Runtime& runtime = Access::state(context);
  std::vector<double> norms;
  for (const auto& sums :
       column_sums(runtime, x, StridedNormSquares<Native<T>>{strided(runtime, x, "x")}))
    norms.push_back(ScaledSquares::norm(sums));
  return norms;
}

#define STRAKE_INSTANTIATE(T)                                               \
  template void axpy<T>(const Context&, T, ReadView<T>, DenseView<T>);      \
  template void scale<T>(const Context&, T, DenseView<T>);                  \
  template void copy<T>(const Context&, ReadView<T>, DenseView<T>);         \
  template std::vector<T> dot<T>(const Context&, ReadView<T>, ReadView<T>); \
  template std::vector<double> column_norms<T>(const Context&, ReadView<T>);
STRAKE_EACH_PUBLIC_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake
