#include "dist/amg/cycle.hpp"

#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

template <class W>
const Buffer<W>* or_null(const std::optional<Buffer<W>>& factors) {
  return factors ? &*factors : nullptr;
}

}  // namespace

template <class S>
auto Cycle<S>::level_at(std::size_t depth, const NodePattern& pattern) -> Level& {
  return depth < levels_.size() ? levels_[depth] : levels_.emplace_back(pattern);
}

template <class S>
bool Cycle<S>::is_recordable() const {
  return std::ranges::all_of(
      levels_, [](const Level& level) { return !level.solver || level.solver->is_recordable(); });
}

template <class S>
bool Cycle<S>::set_scaling(const NodePattern& pattern, const ScaledLevel<W>& finest) {
  Device& device = pattern.device();
  HostCommunicator& comm = pattern.runtime().comm();
  const Index rows = pattern.scalar_rows();
  bool fits = true;
  is_hermitian_ = finest.is_hermitian;
  gain_ = 1;
  awaiting_spectra_.clear();
  // The factors are divided by a power of two that brings them near 1, and the gain restores it.
  const auto store = [&](const std::optional<Buffer<W>>& side, Buffer<S>& stored) {
    const LevelScaling<W> factors{finest.scales.data(), side ? side->data() : nullptr, false};
    auto exponents = reduce_to_host(device, rows, SumExponents<W>{factors});
    comm.sum_each(exponents);
    const double typical = std::exp2(std::floor(exponents[1] / std::max(exponents[0], 1.0)));
    gain_ *= typical;
    if (stored.size() == 0) stored = {device, rows};
    const StoreFactors<S> kernel{factors, 1 / typical, stored.data()};
    fits = !comm.any(reduce_to_host(device, rows, kernel)[0] > 0) && fits;
  };
  store(finest.left, left_factors_);
  if (finest.left || finest.right) {
    store(finest.right, right_factors_);
  } else {
    right_factors_ = {};
    gain_ *= gain_;
  }
  return fits;
}

template <class S>
double Cycle<S>::set_level(std::size_t depth, const NodePattern& pattern,
                           const ScaledLevel<W>& level, bool is_last, bool needs_radius) {
  Level& stored = level_at(depth, pattern);
  const bool has_solver = static_cast<bool>(is_last ? make_coarse_solver_ : make_smoother_);
  if (has_solver) set_solvers_matrix(stored, level);
  if (has_solver && is_last) return 1;
  const DiagonalScaling<W> scaling{.scales = &level.scales};
  const bool is_coarsened_scalar = !is_last && is_scalar(pattern, level);
  // Half precision keeps only the row sums, so the near-null vector must be the constant. A last
  // level has no coarser one to stand for its smooth modes.
  const bool may_halve =
      allows_half_ && is_coarsened_scalar && level.is_hermitian && !level.has_phases();
  stored.matrix.set_values(level.values.data, scaling, scaling, stores_adjoint(), may_halve);
  if (has_solver)
    return needs_radius && level.is_hermitian ? spectra_of<S>({&stored.matrix.forward()})[0].most
                                              : 1;

  constexpr Count kLargeAggregate = 8;
  const LevelPosition position{
      .depth = depth,
      .is_last = is_last,
      .is_scalar = is_scalar(pattern, level),
      .has_large_aggregates =
          is_coarsened_scalar &&
          pattern.rows.total() >
              kLargeAggregate * transfers_[depth].restriction.pattern().rows.total(),
      .is_dominant = level.is_dominant};
  if (is_coarsened_scalar)
    transfers_[depth].weight = level.is_hermitian ? correction_weight(position) : 1;
  if (!level.is_hermitian) {
    stored.weights = jacobi_smoother(position);
    return 1;
  }
  if (!needs_radius) {
    awaiting_spectra_.push_back(position);
    return 1;
  }
  const Interval spectrum = spectra_of<S>({&stored.matrix.forward()})[0];
  stored.weights = chebyshev_smoother(spectrum, position);
  return spectrum.most;
}

template <class S>
void Cycle<S>::finish_smoothers() {
  std::vector<ScaledProduct<S>*> matrices;
  matrices.reserve(awaiting_spectra_.size());
  for (const LevelPosition& position : awaiting_spectra_)
    matrices.push_back(&levels_[position.depth].matrix.forward());
  auto position = awaiting_spectra_.begin();
  for (const Interval& spectrum : spectra_of(matrices)) {
    levels_[position->depth].weights = chebyshev_smoother(spectrum, *position);
    ++position;
  }
}

template <class S>
void Cycle<S>::set_solvers_matrix(Level& stored, const ScaledLevel<W>& level) {
  const NodePattern& pattern = stored.matrix.pattern();
  ResultMatrix<S>& result =
      stored.solvers_matrix ? *stored.solvers_matrix : stored.solvers_matrix.emplace(pattern);
  const LevelScaling<W> scaling{level.scales.data(), nullptr, false};
  Buffer<W> scaled = pattern.value_storage<W>();
  pattern.each_row(ScaleAndRound<W>{.matrix = pattern.layout,
                                    .values = level.values.data,
                                    .rows = scaling,
                                    .columns = scaling,
                                    .fills_null_diagonal = true,
                                    .scaled = scaled.data()});
  result.assign(scaled.data(), Remainders::dropped);
}

template <class S>
void Cycle<S>::set_inverse(std::size_t depth, const NodePattern& pattern, const W* values) {
  level_at(depth, pattern).matrix.set_values(values, {}, {}, stores_adjoint());
}

template <class S>
void Cycle<S>::set_transfers(std::size_t depth, const GalerkinProduct& galerkin,
                             Transfers<W> transfers, const ScaledLevel<W>& fine,
                             const ScaledLevel<W>& coarse) {
  if (depth == transfers_.size()) transfers_.emplace_back(galerkin);
  // Each transfer undoes the scaling of the level that it leaves, and applies that of the other.
  const DiagonalScaling<W> fine_side{.scales = &fine.scales, .is_inverse = true};
  transfers_[depth].restriction.set_values(transfers.restriction.data(),
                                           {&coarse.scales, or_null(coarse.left)}, fine_side,
                                           stores_adjoint());
  transfers.restriction = {};
  transfers_[depth].prolongator.set_values(transfers.prolongator.data(), fine_side,
                                           {&coarse.scales, or_null(coarse.right)},
                                           stores_adjoint());
}

template <class S>
void Cycle<S>::update_solvers() {
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    Level& level = levels_[depth];
    if (!level.solvers_matrix) continue;
    if (!level.solver) {
      const MakeLevelSolver<S>& make =
          depth == transfers_.size() ? make_coarse_solver_ : make_smoother_;
      level.solver = make(level.solvers_matrix->matrix, static_cast<int>(depth),
                          level.matrix.pattern().layout.height);
    }
    if (!level.solver) fail(ErrorCode::internal, "multigrid was given no solver for a level");
    level.solver->update(is_hermitian_);
  }
  if (includes_adjoint_) prepare_adjoint_solvers();
}

template <class S>
void Cycle<S>::prepare_adjoint_solvers() {
  for (Level& level : levels_) {
    if (!level.solver || level.solver_has_adjoint) continue;
    level.solver->prepare_adjoint();
    level.solver_has_adjoint = true;
  }
}

template <class S>
void Cycle<S>::reserve(int columns) {
  for (TransferOperators& transfers : transfers_) {
    transfers.restriction.reserve(columns);
    transfers.prolongator.reserve(columns);
  }
  for (Level& level : levels_) {
    Device& device = level.matrix.pattern().device();
    const Index rows = level.matrix.pattern().scalar_rows();
    level.matrix.reserve(columns);
    level.b = {device, rows, columns};
    for (MultiVector<S>& x : level.x) x = {device, rows, columns};
    if (!level.solver) continue;
    level.solver->reserve(columns);
    level.correction = {device, rows, columns};
  }
  levels_.front().b.zero();  // The rows of padding are never written, so they stay zero.
}

template <class S>
double Cycle<S>::bytes_at(std::size_t depth) const {
  const NodePattern& pattern = levels_[depth].matrix.pattern();
  const Count rows = pattern.total_scalar_rows();
  // The traffic inside a given part is unknown, so only the cycle's own products count.
  const Count steps = levels_[depth].solver ? 1 : std::ssize(levels_[depth].weights);
  const bool is_last = depth == transfers_.size();
  // Each product reads x and b, and writes x.
  const Count entries = pattern.total_values();
  Count values = (is_last ? std::max<Count>(steps - 1, 1) : 2 * steps) *
                 ((levels_in_half()[depth] ? (entries + rows) / 2 : entries) + 3 * rows);
  if (!is_last) values += 2 * transfers_[depth].prolongator.pattern().total_values() + 3 * rows;
  return static_cast<double>(values) * sizeof(S);
}

template <class S>
std::vector<bool> Cycle<S>::levels_in_half() const {
  std::vector<Count> flags(levels_.size());
  std::ranges::transform(levels_, flags.begin(),
                         [](const Level& level) { return level.matrix.is_in_half(); });
  levels_.front().matrix.pattern().runtime().comm().max_each(flags);
  return {flags.begin(), flags.end()};
}

template <class S>
void Cycle<S>::run(CallerVectors vectors, bool is_adjoint) {
  if (is_adjoint && !includes_adjoint_)
    fail(ErrorCode::internal, "the adjoint of multigrid was applied before it was prepared");
  const S* input_factors = left_factors_.data();
  vectors.output_factors = right_factors_.size() > 0 ? right_factors_.data() : input_factors;
  if (transposes(is_adjoint)) std::swap(input_factors, vectors.output_factors);
  Level& finest = levels_.front();
  for (Count j = 0; j < finest.b.columns; ++j) {
    for_each(finest.matrix.pattern().device(), padding_.rows,
             EnterCycle<S>{vectors.r[j], vectors.wide_r[j], input_factors + padding_.before,
                           finest.b[j] + padding_.before});
  }
  descend(0, &vectors, is_adjoint);
}

template <class S>
ScaledProduct<S>* Cycle<S>::matrix_at(std::size_t depth, bool is_adjoint) {
  LevelOperator<S>& matrix = levels_[depth].matrix;
  return transposes(is_adjoint) ? &matrix.adjoint() : &matrix.forward();
}

template <class S>
void Cycle<S>::run_step(ScaledProduct<S>* matrix, const Step& step, Index rows) {
  const auto run_kernel = [&](auto make) {
    if (matrix != nullptr) return matrix->each_row(step.x, make);
    for (Count j = 0; j < step.x.columns; ++j) {
      for_each(levels_.front().matrix.pattern().device(), rows,
               WithIdentity<decltype(make(j))>{make(j)});
    }
  };
  const auto combine = [&](Count j) {
    return Combine<S>{step.x[j],   static_cast<Real<S>>(step.product_weight),
                      step.b[j],   static_cast<Real<S>>(step.b_weight),
                      step.old[j], step.y[j]};
  };
  const CallerVectors* output = step.output;
  if (output == nullptr) return run_kernel(combine);
  run_kernel([&](Count j) {
    return LeaveCycle<S>{
        combine(j), {padding_, output->output_factors, gain_, output->z[j], output->wide_z[j]}};
  });
}

template <class S>
void Cycle<S>::correct(std::size_t depth, MultiVectorView<S> residual, Step step, bool is_adjoint) {
  TransferOperators& transfers = transfers_[depth];
  const bool swaps = transposes(is_adjoint);
  run_step(swaps ? &transfers.prolongator.adjoint() : &transfers.restriction.forward(),
           {.x = residual, .y = levels_[depth + 1].b});
  step.x = descend(depth + 1, nullptr, is_adjoint);
  step.product_weight = transfers.weight;
  run_step(swaps ? &transfers.restriction.adjoint() : &transfers.prolongator.forward(), step);
}

template <class S>
MultiVectorView<S> Cycle<S>::descend(std::size_t depth, const CallerVectors* output,
                                     bool is_adjoint) {
  Level& level = levels_[depth];
  if (level.solver) return descend_with_solver(depth, output, is_adjoint);
  if (!level.weights.empty()) return descend_fused(depth, output, is_adjoint);
  run_step(matrix_at(depth, is_adjoint), {.x = level.b, .y = level.x[0], .output = output});
  return level.x[0];
}

template <class S>
MultiVectorView<S> Cycle<S>::descend_fused(std::size_t depth, const CallerVectors* output,
                                           bool is_adjoint) {
  Level& level = levels_[depth];
  ScaledProduct<S>* matrix = matrix_at(depth, is_adjoint);
  const std::vector<double>& w = level.weights;
  const MultiVectorView<S> b = level.b;
  MultiVectorView<S> x = level.x[0];
  MultiVectorView<S> spare = level.x[1];
  const auto smooth = [&](std::size_t first, const CallerVectors* last_output) {
    for (std::size_t k = first; k < w.size(); ++k) {
      run_step(matrix, {.x = x,
                        .product_weight = -w[k],
                        .b = b,
                        .b_weight = w[k],
                        .old = x,
                        .y = spare,
                        .output = k + 1 == w.size() ? last_output : nullptr});
      std::swap(x, spare);
    }
  };

  // From zero, the first step gives x = w₀·b. That is never stored, but is folded into the next
  // kernels that would read it.
  if (w.size() == 1) {
    run_step(matrix, {.x = b, .product_weight = -w[0], .b = b, .b_weight = 1, .y = spare});
    correct(depth, spare, {.b = b, .b_weight = w[0], .y = x}, is_adjoint);
  } else {
    run_step(matrix,
             {.x = b, .product_weight = -w[0] * w[1], .b = b, .b_weight = w[0] + w[1], .y = x});
    const bool is_last = depth == transfers_.size();
    smooth(2, is_last ? output : nullptr);
    if (is_last) return x;
    run_step(matrix, {.x = x, .product_weight = -1, .b = b, .b_weight = 1, .y = spare});
    correct(depth, spare, {.old = x, .y = x}, is_adjoint);
  }
  smooth(0, output);
  return x;
}

template <class S>
MultiVectorView<S> Cycle<S>::descend_with_solver(std::size_t depth, const CallerVectors* output,
                                                 bool is_adjoint) {
  Level& level = levels_[depth];
  const Index rows = level.matrix.pattern().scalar_rows();
  const MultiVectorView<S> x = level.x[0];
  const MultiVectorView<S> residual = level.x[1];
  const auto solve = [&](MultiVectorView<const S> r, MultiVectorView<S> z) {
    is_adjoint ? level.solver->apply_adjoint(r, z) : level.solver->apply(r, z);
  };
  solve(level.b, x);
  if (depth == transfers_.size()) {
    if (output != nullptr) run_step(nullptr, {.x = x, .y = x, .output = output}, rows);
    return x;
  }
  const Step find_residual{
      .x = x, .product_weight = -1, .b = level.b, .b_weight = 1, .y = residual};
  run_step(matrix_at(depth, is_adjoint), find_residual);
  correct(depth, residual, {.old = x, .y = x}, is_adjoint);
  run_step(matrix_at(depth, is_adjoint), find_residual);
  solve(residual, level.correction);
  run_step(nullptr, {.x = level.correction, .old = x, .y = x, .output = output}, rows);
  return x;
}

#define STRAKE_INSTANTIATE(S) template class Cycle<S>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
