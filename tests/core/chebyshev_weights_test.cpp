#include "core/preconditioners/chebyshev_weights.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace strake::test {
namespace {

using detail::chebyshev_weights;
using detail::Interval;

/// The error that the steps leave in the solution of λ·x = 1, computed in the precision of R.
template <class R>
double error_after(const std::vector<double>& weights, R eigenvalue) {
  R x = 0;
  for (const double weight : weights) x += static_cast<R>(weight) * (1 - eigenvalue * x);
  return 1 - static_cast<double>(eigenvalue) * x;
}

/// The scaled Chebyshev polynomial in closed form, for an eigenvalue inside the interval.
double chebyshev_error(Interval interval, int steps, double eigenvalue) {
  const auto mapped = [&](double at) {
    return (interval.most + interval.least - 2 * at) / (interval.most - interval.least);
  };
  return std::cos(steps * std::acos(mapped(eigenvalue))) / std::cosh(steps * std::acosh(mapped(0)));
}

TEST(HostChebyshevWeights, GiveTheChebyshevPolynomial) {
  constexpr Interval kInterval{0.05, 2};
  for (const int steps : {1, 2, 4, 5, 12}) {
    for (const double eigenvalue : {0.06, 0.4, 1.0, 1.99}) {
      EXPECT_NEAR(error_after(chebyshev_weights(kInterval, steps), eigenvalue),
                  chebyshev_error(kInterval, steps, eigenvalue), 1e-13);
    }
  }
}

TEST(HostChebyshevWeights, AreStableInSinglePrecisionOverAHundredSteps) {
  constexpr Interval kInterval{2e-5, 2};
  const std::vector<double> weights = chebyshev_weights(kInterval, 101);
  for (int k = 1; k < 200; ++k) {
    const float eigenvalue = static_cast<float>(k) / 100;
    // The bound is the unit roundoff times the ratio of the interval's ends.
    EXPECT_NEAR(error_after(weights, eigenvalue), chebyshev_error(kInterval, 101, eigenvalue),
                6e-3);
  }
}

}  // namespace
}  // namespace strake::test
