#include "dist/amg/cycle.hpp"

#include "dist/amg/smoother.hpp"

namespace strake::detail {
namespace {

template <class W>
const W* data_or_null(const std::optional<Buffer<W>>& factors) {
  return factors ? factors->data() : nullptr;
}

}  // namespace

template <class S>
auto Cycle<S>::level_at(std::size_t depth, const NodePattern& pattern) -> Level& {
  return depth < levels_.size() ? levels_[depth] : levels_.emplace_back(pattern);
}

template <class S>
bool Cycle<S>::set_scaling(const NodePattern& pattern, const BalancedLevel<W>& finest) {
  Device& device = pattern.device();
  HostCommunicator& comm = pattern.runtime().comm();
  const Index rows = pattern.scalar_rows();
  bool fits = true;
  gain_ = 1;
  // A power of two brings the factors near 1, and the last step takes it out again.
  const auto store = [&](const std::optional<Buffer<W>>& balance, Buffer<S>& stored) {
    const LevelScaling<W> factors{finest.scales.data(), data_or_null(balance), false};
    auto exponents = reduce_to_host(device, rows, SumExponents<W>{factors});
    comm.sum_each(exponents);
    const double typical = std::exp2(std::floor(exponents[1] / std::max(exponents[0], 1.0)));
    gain_ *= typical;
    if (stored.size() == 0) stored = {device, rows};
    const StoreFactors<S> kernel{factors, 1 / typical, stored.data()};
    fits = !comm.any(reduce_to_host(device, rows, kernel)[0] > 0) && fits;
  };
  store(finest.left, inward_);
  store(finest.right, outward_);
  return fits;
}

template <class S>
double Cycle<S>::set_level(std::size_t depth, const NodePattern& pattern,
                           const BalancedLevel<W>& level, bool is_last) {
  Level& stored = level_at(depth, pattern);
  const LevelScaling<W> scaling{level.scales.data(), nullptr, false};
  stored.matrix.set_values(level.values.data, scaling, scaling);
  if (!level.is_hermitian) {
    stored.weights = jacobi_weights(depth, is_last);
    return 1;
  }
  const Interval spectrum = spectrum_of(stored.matrix);
  // A second step on blocks costs more than the iterations that it saves.
  constexpr Count kLargeAggregate = 8;
  const bool has_large_aggregates =
      !is_last && is_scalar(pattern, level) &&
      pattern.rows.total() > kLargeAggregate * links_[depth].restriction.pattern().rows.total();
  stored.weights = chebyshev_weights(
      spectrum, is_last ? kMostSteps : chebyshev_steps(depth, has_large_aggregates), is_last);
  return spectrum.most;
}

template <class S>
void Cycle<S>::set_inverse(std::size_t depth, const NodePattern& pattern, const W* values) {
  level_at(depth, pattern).matrix.set_values(values, {}, {});
}

template <class S>
void Cycle<S>::set_transfers(std::size_t depth, const Coarsening& coarsening,
                             Transfers<W> transfers, const BalancedLevel<W>& fine,
                             const BalancedLevel<W>& coarse) {
  const NodePattern& r = coarsening.restriction();
  const NodePattern& p = coarsening.interpolation();
  if (depth == links_.size()) links_.push_back({CycleMatrix<S>(r), CycleMatrix<S>(p)});

  const Held<double> fine_scales = r.columns.extend(fine.scales.data(), r.layout.width);
  links_[depth].restriction.set_values(transfers.restriction.data(),
                                       {coarse.scales.data(), data_or_null(coarse.left), false},
                                       {fine_scales.data, nullptr, true});
  transfers.restriction = {};

  const Held<double> coarse_scales = p.columns.extend(coarse.scales.data(), p.layout.width);
  const Held<W> right =
      coarse.right ? p.columns.extend(coarse.right->data(), p.layout.width) : Held<W>();
  links_[depth].interpolation.set_values(transfers.interpolation.data(),
                                         {fine.scales.data(), nullptr, true},
                                         {coarse_scales.data, right.data, false});
}

template <class S>
void Cycle<S>::reserve(int columns) {
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    Level& level = levels_[depth];
    Device& device = level.matrix.pattern().device();
    std::vector<CycleMatrix<S>*> readers{&level.matrix};
    if (depth < links_.size()) readers.push_back(&links_[depth].restriction);
    if (depth > 0) readers.push_back(&links_[depth - 1].interpolation);
    Count size = 0;
    for (CycleMatrix<S>* reader : readers) {
      reader->reserve(columns);
      size = std::max(size, reader->operand_size());
    }

    level.b = {device, level.matrix.operand_size(), columns};
    if (columns == 1) level.matrix.bind(level.b.data);
    for (MultiVector<S>& x : level.x) {
      x = {device, size, columns};
      if (columns > 1) continue;
      for (CycleMatrix<S>* reader : readers) reader->bind(x.data);
    }
  }
  levels_.front().b.zero();  // Its padding stays so.
}

template <class S>
double Cycle<S>::bytes_at(std::size_t depth) const {
  const NodePattern& pattern = levels_[depth].matrix.pattern();
  const Count rows = pattern.total_scalar_rows();
  const Count steps = std::ssize(levels_[depth].weights);
  const bool is_last = depth == links_.size();
  // A pass reads x and b, and writes x.
  Count values =
      (is_last ? std::max<Count>(steps - 1, 1) : 2 * steps) * (pattern.total_values() + 3 * rows);
  if (!is_last) values += 2 * links_[depth].interpolation.pattern().total_values() + 3 * rows;
  return static_cast<double>(values) * sizeof(S);
}

template <class S>
void Cycle<S>::run(const Ends& ends) {
  Level& finest = levels_.front();
  for (Count j = 0; j < finest.b.columns; ++j) {
    for_each(finest.matrix.pattern().device(), padding_.rows,
             EnterCycle<S>{ends.r[j], ends.wide_r[j], inward_.data() + padding_.before,
                           finest.b[j] + padding_.before});
  }
  descend(0, &ends);
}

template <class S>
void Cycle<S>::combine(CycleMatrix<S>& matrix, MultiVectorView<S> x, double gain,
                       MultiVectorView<S> b, double feed, MultiVectorView<S> old,
                       MultiVectorView<S> y, const Ends* ends) {
  const auto kernel = [&](Count j) {
    return Combine<S>{x[j], static_cast<Real<S>>(gain), b[j], static_cast<Real<S>>(feed), old[j],
                      y[j]};
  };
  if (ends == nullptr) return matrix.each_row(x, kernel);
  matrix.each_row(x, [&](Count j) {
    return LeaveCycle<S>{kernel(j), padding_, outward_.data(), gain_, ends->z[j], ends->wide_z[j]};
  });
}

template <class S>
MultiVectorView<S> Cycle<S>::descend(std::size_t depth, const Ends* ends) {
  Level& level = levels_[depth];
  const std::vector<double>& weights = level.weights;
  const MultiVectorView<S> zero{nullptr};
  const MultiVectorView<S> b = level.b;
  MultiVectorView<S> x = level.x[0];
  MultiVectorView<S> spare = level.x[1];
  const bool is_last = depth == links_.size();

  const auto step = [&](MultiVectorView<S> operand, double gain, double feed,
                        MultiVectorView<S> old, bool is_final) {
    combine(level.matrix, operand, gain, b, feed, old, spare, is_final ? ends : nullptr);
    std::swap(x, spare);
  };
  const auto smooth = [&](std::size_t first, bool ends_level) {
    for (std::size_t k = first; k < weights.size(); ++k)
      step(x, -weights[k], weights[k], x, ends_level && k + 1 == weights.size());
  };

  if (weights.empty()) {
    step(b, 1, 0, zero, true);
    return x;
  }
  // From zero, the first step gives weights[0]·b, which is never stored.
  const bool has_x = weights.size() > 1;
  if (has_x) step(b, -weights[0] * weights[1], weights[0] + weights[1], zero, false);
  smooth(2, is_last);
  if (is_last) return x;

  Link& link = links_[depth];
  combine(level.matrix, has_x ? x : b, has_x ? -1 : -weights[0], b, 1, zero, spare);
  combine(link.restriction, spare, 1, zero, 0, zero, levels_[depth + 1].b);
  combine(link.interpolation, descend(depth + 1, nullptr), 1, has_x ? zero : b, weights[0],
          has_x ? x : zero, x);
  smooth(0, true);
  return x;
}

#define STRAKE_INSTANTIATE(S) template class Cycle<S>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
