// The four scalar types and their arithmetic, for host and device code alike.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#ifdef __CUDACC__
#define STRAKE_HD __host__ __device__ __forceinline__
#else
#define STRAKE_HD inline
#endif

/// Unrolls the next loop on a GPU, so that the arrays it indexes can stay in registers.
#ifdef __CUDA_ARCH__
#define STRAKE_UNROLL _Pragma("unroll")
#else
#define STRAKE_UNROLL
#endif

/// Expands X once for each scalar type, to instantiate templates in source files.
#define STRAKE_EACH_SCALAR(X) X(float) X(double) X(Complex<float>) X(Complex<double>)
/// The same for the two types in which input is read.
#define STRAKE_EACH_WIDE_SCALAR(X) X(double) X(Complex<double>)

namespace strake::detail {

using Index = std::int32_t;  ///< A position within one rank.
using Count = std::int64_t;  ///< A global index, or any count.

/// Laid out as std::complex, but usable in kernels and aligned for one load.
template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;

  Complex() = default;
  STRAKE_HD constexpr Complex(R real, R imaginary = 0) : re(real), im(imaginary) {}
  template <class Other>
  STRAKE_HD constexpr explicit Complex(Complex<Other> z)
      : re(static_cast<R>(z.re)), im(static_cast<R>(z.im)) {}

  friend STRAKE_HD Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend STRAKE_HD Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend STRAKE_HD Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend STRAKE_HD Complex operator*(R a, Complex b) { return {a * b.re, a * b.im}; }
  friend STRAKE_HD Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend STRAKE_HD Complex operator/(Complex a, R b) { return {a.re / b, a.im / b}; }
  /// Both operands are scaled first, so that |b|² neither overflows nor underflows.
  friend STRAKE_HD Complex operator/(Complex a, Complex b) {
    const R size = std::fmax(std::fabs(b.re), std::fabs(b.im));
    const Complex unit = b / size;
    return (a / size) * Complex(unit.re, -unit.im) / (unit.re * unit.re + unit.im * unit.im);
  }
  friend STRAKE_HD bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  STRAKE_HD Complex& operator+=(Complex b) { return *this = *this + b; }
  STRAKE_HD Complex& operator-=(Complex b) { return *this = *this - b; }
};

template <class T>
struct ScalarTraits {
  using Real = T;
  using Wide = double;
  using Single = float;
};
template <class R>
struct ScalarTraits<Complex<R>> {
  using Real = R;
  using Wide = Complex<double>;
  using Single = Complex<float>;
};

template <class T>
using Real = typename ScalarTraits<T>::Real;
/// The double-precision type in which sums over T are taken.
template <class T>
using Wide = typename ScalarTraits<T>::Wide;
template <class T>
using Single = typename ScalarTraits<T>::Single;
template <class T>
constexpr bool kIsComplex = !std::is_same_v<T, Real<T>>;
template <class T>
constexpr bool kIsSingle = !std::is_same_v<T, Wide<T>>;
/// The number of real parts in one T.
template <class T>
constexpr int kParts = kIsComplex<T> ? 2 : 1;
template <class T>
constexpr double kEpsilon = std::numeric_limits<Real<T>>::epsilon();

template <class T>
STRAKE_HD Real<T> real_part(T x) {
  if constexpr (kIsComplex<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
STRAKE_HD Real<T> imaginary_part([[maybe_unused]] T x) {
  if constexpr (kIsComplex<T>) {
    return x.im;
  } else {
    return 0;
  }
}

/// A real T drops the imaginary part.
template <class T>
STRAKE_HD T from_parts(double real, [[maybe_unused]] double imaginary) {
  if constexpr (kIsComplex<T>) {
    return T(static_cast<Real<T>>(real), static_cast<Real<T>>(imaginary));
  } else {
    return static_cast<T>(real);
  }
}

template <class T>
STRAKE_HD T conjugate(T x) {
  if constexpr (kIsComplex<T>) {
    return {x.re, -x.im};
  } else {
    return x;
  }
}

template <class T>
STRAKE_HD Wide<T> widen(T x) {
  return static_cast<Wide<T>>(x);
}

/// conj(a)·b in double precision: one term of an inner product.
template <class T>
STRAKE_HD Wide<T> inner(T a, T b) {
  return conjugate(widen(a)) * widen(b);
}

template <class T>
STRAKE_HD double squared_magnitude(T x) {
  return real_part(inner(x, x));
}

template <class T>
STRAKE_HD double magnitude(T x) {
  if constexpr (kIsComplex<T>) {
    return std::hypot(static_cast<double>(x.re), static_cast<double>(x.im));
  } else {
    return std::fabs(static_cast<double>(x));
  }
}

template <class T>
STRAKE_HD bool is_zero(T x) {
  return x == T{};
}

template <class T>
STRAKE_HD bool is_finite(T x) {
  return std::isfinite(real_part(x)) && std::isfinite(imaginary_part(x));
}

STRAKE_HD constexpr Count ceil_div(Count a, Count b) { return a / b + (a % b > 0 ? 1 : 0); }

}  // namespace strake::detail
