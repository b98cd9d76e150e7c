#include "core/preconditioners/chebyshev_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace strake::detail {
namespace {

/// In descending order of the roots, the last steps all have large weights, and together they
/// amplify rounding errors exponentially in the number of steps. Up to this many steps the factor
/// is at most about 60, whatever the interval.
constexpr int kMostUnorderedSteps = 4;

/// Leja order: each point has the greatest product of distances to the points before it. This
/// keeps every partial product of the polynomial's factors small.
void sort_into_leja_order(std::vector<double>& points) {
  for (auto next = points.begin() + 1; next < points.end(); ++next) {
    const auto log_distance = [&](double point) {
      double sum = 0;
      for (auto earlier = points.begin(); earlier < next; ++earlier)
        sum += std::log(std::fabs(point - *earlier));
      return sum;
    };
    std::iter_swap(next, std::ranges::max_element(next, points.end(), {}, log_distance));
  }
}

}  // namespace

std::vector<double> chebyshev_weights(Interval interval, int steps) {
  std::vector<double> points(steps);
  for (int k = 0; k < steps; ++k) points[k] = std::cos(std::numbers::pi * (k + 0.5) / steps);
  if (steps > kMostUnorderedSteps) sort_into_leja_order(points);
  std::vector<double> weights(steps);
  std::ranges::transform(points, weights.begin(), [&](double point) {
    return 2 / (interval.most + interval.least + (interval.most - interval.least) * point);
  });
  return weights;
}

}  // namespace strake::detail
