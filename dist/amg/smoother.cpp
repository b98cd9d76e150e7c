#include "dist/amg/smoother.hpp"

#include <deque>

#include "core/preconditioners/chebyshev_weights.hpp"

namespace strake::detail {
namespace {

/// The steps on the third level and below. They cost little there, and they keep the number of
/// iterations from growing with the number of levels.
constexpr int kCoarseSteps = 4;

template <class S>
class LevelProduct final : public Operator<S> {
 public:
  explicit LevelProduct(ScaledProduct<S>& matrix) : matrix_(matrix) {}

  void apply(MultiVectorView<const S> x, MultiVectorView<S> y) override {
    matrix_.each_row(x, [&](Count j) { return Combine<S>{x[j], 1, nullptr, 0, nullptr, y[j]}; });
  }

 private:
  ScaledProduct<S>& matrix_;
};

}  // namespace

template <class S>
std::vector<Interval> spectra_of(const std::vector<ScaledProduct<S>*>& levels) {
  if (levels.empty()) return {};
  // Lanczos approaches the largest eigenvalue from below, and the polynomial amplifies whatever
  // lies above its interval. More steps would allow a smaller margin, at a product each.
  constexpr double kMargin = 1.1;
  constexpr int kSteps = 10;
  // Lanczos may stop once the estimate reaches the bound 1, but the host must wait for each step to
  // see that. On a GPU and a smaller matrix, the waits take longer than the remaining steps.
  constexpr Count kValuesWorthWaiting = 1 << 23;
  Runtime& runtime = levels.front()->pattern().runtime();
  std::deque<LevelProduct<S>> products;
  std::vector<SpectrumProblem<S>> problems;
  for (ScaledProduct<S>* level : levels) {
    const NodePattern& pattern = level->pattern();
    LanczosLimits effort{.steps = kSteps};
    if (runtime.device().backend() == Backend::cpu || pattern.total_values() > kValuesWorthWaiting)
      effort.enough = 1 / kMargin;
    problems.push_back({&products.emplace_back(*level), nullptr, pattern.scalar_rows(),
                        pattern.columns.numbering().first * pattern.layout.height, effort});
  }
  std::vector<Interval> spectra =
      estimate_spectra(runtime.device(), runtime.communicator(), problems);
  for (Interval& spectrum : spectra)
    spectrum.most = spectrum.most > 0 ? std::min(kMargin * spectrum.most, 1.0) : 1;
  return spectra;
}

std::vector<double> chebyshev_smoother(Interval spectrum, LevelPosition position) {
  // On the finest level of blocks, a second step costs more time than the iterations that it saves.
  int steps = position.depth == 1 || position.is_scalar ? 2 : 1;
  // Badly shaped elements have large entries of both signs. Those shorten each step, and leave few
  // strong connections.
  if (position.depth == 0 && position.is_scalar && !position.is_dominant &&
      !position.has_large_aggregates)
    steps = 3;
  if (position.is_last || position.depth > 1) steps = kCoarseSteps;
  // The interval starts at this share of its end, and the coarser levels handle what lies below.
  // A wider interval is damped less, so it grows only with the number of steps.
  const double share = 0.25 / steps;
  const double least =
      std::clamp(position.is_last ? spectrum.least : 0, share * spectrum.most, spectrum.most);
  return chebyshev_weights({least, spectrum.most}, steps);
}

std::vector<double> jacobi_smoother(LevelPosition position) {
  // The weight 1 is safe for any diagonally dominant matrix. A larger one damps the middle of the
  // spectrum better but may amplify complex eigenvalues, and repeated steps would compound that.
  if (position.is_last) return std::vector(kCoarseSteps, 1.0);
  // Stabilised convection has entries of both signs, whose l1 norm leaves each step shorter.
  if (position.depth == 0) return std::vector(position.is_dominant ? 1 : 2, 1.4);
  return std::vector(position.depth == 1 ? 3 : kCoarseSteps, 1.2);
}

/// Interpolation from large aggregates overstates the energy of a smooth error, so the correction
/// falls short, and more so with each level of a V-cycle. Any positive weight keeps the cycle
/// definite. On the finest level a weight above 1 gains nothing.
double correction_weight(LevelPosition position) {
  constexpr double kOverCorrection = 1.15;
  return position.depth > 0 && position.has_large_aggregates ? kOverCorrection : 1;
}

#define STRAKE_INSTANTIATE(S) \
  template std::vector<Interval> spectra_of(const std::vector<ScaledProduct<S>*>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
