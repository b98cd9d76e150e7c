// Steps u' = k(t)·Δu on a square by backward Euler. The conductivity changes, so every step has new
// values on one pattern.
#include <strake/strake.hpp>

#include <cmath>
#include <iostream>
#include <numbers>
#include <vector>

namespace {

constexpr std::int64_t kSide = 64;
constexpr double kAngle = std::numbers::pi / (kSide + 1);

struct Rows {
  /// Of I + weight·L, for the five-point Laplacian L.
  Rows(std::int64_t first, std::int64_t end, double weight) {
    for (std::int64_t row = first; row < end; ++row) {
      const auto add = [&](bool exists, std::int64_t column, double value) {
        if (!exists) return;
        columns.push_back(column);
        values.push_back(value);
      };
      add(true, row, 1 + 4 * weight);
      add(row % kSide > 0, row - 1, -weight);
      add(row % kSide < kSide - 1, row + 1, -weight);
      add(row >= kSide, row - kSide, -weight);
      add(row + kSide < kSide * kSide, row + kSide, -weight);
      offsets.push_back(std::ssize(columns));
    }
  }

  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> columns;
  std::vector<double> values;
};

/// The slowest mode, which only decays.
double mode(std::int64_t row) {
  const std::int64_t line = row / kSide;
  return std::sin(kAngle * static_cast<double>(row % kSide + 1)) *
         std::sin(kAngle * static_cast<double>(line + 1));
}

}  // namespace

int main() try {
  const strake::Context context(MPI_COMM_WORLD);
  const std::int64_t first = kSide * kSide * context.rank() / context.ranks();
  const std::int64_t end = kSide * kSide * (context.rank() + 1) / context.ranks();
  std::vector<double> u;
  for (std::int64_t row = first; row < end; ++row) u.push_back(mode(row));
  const strake::DenseView<double> view{.data = u.data(), .rows = end - first};

  const Rows start(first, end, 10);
  strake::Matrix<double> a(context, kSide * kSide, start.offsets, start.columns, start.values);
  strake::Solver<double> solver(a, strake::Options().set("precond", "amg").set("rtol", 1e-10));
  double decay = 1;
  for (int step = 0; step < 50; ++step) {
    const double weight = 10 + 5 * std::sin(0.1 * step);
    a.set_values(Rows(first, end, weight).values);
    solver.keep_preconditioner(step % 5 != 0);               // Every fifth step refreshes it.
    const strake::Report report = solver.solve(view, view);  // The old u is b, and the guess.
    if (report.status != strake::Status::converged) throw std::runtime_error(report.message);
    decay /= 1 + weight * 4 * (1 - std::cos(kAngle));
  }
  if (first == 0 && end > 0)
    std::cout << "converged, u over the exact one = " << u[0] / (decay * mode(0)) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
