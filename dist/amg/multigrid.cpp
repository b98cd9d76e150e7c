#include "dist/amg/multigrid.hpp"

#include "core/vector_space.hpp"
#include "dist/amg/hierarchy.hpp"
#include "dist/amg/rotations.hpp"
#include "dist/amg/smoothed_aggregation.hpp"
#include "dist/matrix/node_rows.hpp"
#include "kernels/amg/near_nullspace.hpp"
#include "kernels/coupled/rigid_body.hpp"

namespace strake::detail {
namespace {

/// Joins a hierarchy to a cycle in one precision or the other.
template <class T>
class VCycleMultigrid final : public Multigrid<T> {
 public:
  using W = Wide<T>;

  VCycleMultigrid(const DistMatrix<T>& matrix, bool is_hermitian,
                  const DistVectors<T>* near_nullspace, FixedRows fixed,
                  MultigridSettings<T> settings)
      : matrix_(matrix),
        fixed_(fixed),
        settings_(std::move(settings)),
        is_wide_(!kIsSingle<T> && settings_.precision == CyclePrecision::wide),
        is_hermitian_(is_hermitian),
        finest_(matrix, settings_.node_size),
        hierarchy_(finest_.pattern(), make_smoothed_aggregation<W>(settings_.threshold),
                   settings_.coarse_rows > 0 ? settings_.coarse_rows : kDefaultCoarseRows),
        mode_count_(near_nullspace != nullptr ? static_cast<int>(near_nullspace->columns)
                                              : settings_.node_size) {
    choose_modes(near_nullspace);
    set_up();
  }

  void reserve(int columns) override {
    reserved_columns_ = columns;
    with_cycle([&](auto& cycle) { cycle.reserve(columns); });
  }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    with_cycle([&](auto& cycle) { cycle.apply(x, y, false); });
  }
  [[nodiscard]] bool is_heavy() const override { return true; }
  [[nodiscard]] bool is_recordable() const override {
    return with_cycle([](const auto& cycle) { return cycle.is_recordable(); });
  }

  void prepare_adjoint() override {
    if (includes_adjoint_) return;
    includes_adjoint_ = true;
    // The levels' values in double precision are not kept, so their adjoints need a new pass.
    if (!is_hermitian_) return set_up();
    with_cycle([](auto& cycle) {
      cycle.include_adjoint();
      cycle.prepare_adjoint_solvers();
    });
  }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    with_cycle([&](auto& cycle) { cycle.apply(x, y, true); });
  }

  void update(bool is_hermitian) override {
    is_hermitian_ = is_hermitian;
    description_.seconds = {};
    set_up();
  }

  void cycle_from(std::size_t depth) override {
    with_cycle([&](auto& cycle) { cycle.run_from(depth); });
  }
  [[nodiscard]] double level_bytes(std::size_t depth) const override {
    return with_cycle([&](const auto& cycle) { return cycle.bytes_at(depth); });
  }

  [[nodiscard]] bool can_widen() const override {
    return !kIsSingle<T> && settings_.precision == CyclePrecision::automatic && !is_wide_;
  }
  void widen() override {
    is_wide_ = true;
    single_.reset();
    fill(wide_, settings_.smoother.wide, settings_.coarse_solver.wide);
    wide_->update_solvers();
    if (reserved_columns_ > 0) wide_->reserve(reserved_columns_);
  }

  [[nodiscard]] Count nullity() const override { return findings_.nullity; }
  [[nodiscard]] const Report::Multigrid& description() const override { return description_; }

 private:
  template <class Use>
  auto with_cycle(Use use) const {
    return is_wide_ ? use(*wide_) : use(*single_);
  }

  /// Sets the near-null vectors as the finest level wants them: by row, and zero in fixed rows.
  void choose_modes(const DistVectors<T>* given) {
    description_.near_nullspace = given != nullptr ? "given" : "constants";
    if (given == nullptr && mode_count_ == 1) return;
    Device& device = matrix_.runtime.device();
    const Padding padding = finest_.padding();
    if (given == nullptr) find_rotations();
    if (!modes_) {
      modes_.emplace(device, Count{padding.padded_rows} * mode_count_);
      for_each(device, modes_->size(),
               ArrangeModes<T>{padding, mode_count_,
                               given != nullptr ? given->values.data() : nullptr, modes_->data()});
    }
    if (!fixed_) return;
    for_each(device, std::ssize(*fixed_) * mode_count_,
             ZeroFixedModes<W>{fixed_->data(), mode_count_,
                               modes_->data() + Count{padding.before} * mode_count_});
  }

  void find_rotations() {
    if constexpr (!kIsComplex<T>) {
      if (!is_hermitian_) return;
      PhaseTimer timer(matrix_.runtime.device());
      first_values_ = finest_.values(Remainders::dropped);
      modes_ = find_rigid_body_modes(finest_.pattern(), first_values_->data, finest_.padding());
      timer.charge(&PhaseTimer::Seconds::scaling);
      timer.add_to(description_.seconds);
      if (!modes_) return;
      mode_count_ = rigid_body_mode_count(settings_.node_size);
      description_.near_nullspace = "found";
    }
  }

  MaybeOwned<W> take_values() {
    std::optional<MaybeOwned<W>> kept = std::exchange(first_values_, {});
    return kept ? std::move(*kept) : finest_.values(Remainders::dropped);
  }

  void set_up() {
    if (is_wide_) {
      fill(wide_, settings_.smoother.wide, settings_.coarse_solver.wide);
    } else {
      fill(single_, settings_.smoother.single, settings_.coarse_solver.single);
    }
    // The precision is settled first, so that no given part is built in vain.
    if (!findings_.suits_single && can_widen()) return widen();
    with_cycle([](auto& cycle) { cycle.update_solvers(); });
  }

  template <class S>
  void fill(std::unique_ptr<Cycle<S>>& cycle, const MakeLevelSolver<S>& smoother,
            const MakeLevelSolver<S>& coarse_solver) {
    const bool allows_half = !kIsSingle<T> && settings_.precision == CyclePrecision::automatic;
    if (!cycle)
      cycle = std::make_unique<Cycle<S>>(finest_.padding(), allows_half, smoother, coarse_solver);
    if (includes_adjoint_) cycle->include_adjoint();
    UnscaledLevel<W> finest{.values = take_values(),
                            .is_hermitian = is_hermitian_,
                            .is_finest = true,
                            .mode_count = mode_count_,
                            .fixed = fixed_,
                            .first_fixed = finest_.padding().before};
    if (modes_)
      finest.modes = Buffer<W>::copy_of(matrix_.runtime.device(), modes_->data(), modes_->size());
    findings_ = hierarchy_.fill(*cycle, std::move(finest), description_.seconds);
    description_.seconds = matrix_.runtime.comm().broadcast(description_.seconds);
    description_.precision = kIsSingle<S> ? "single" : "double";
    description_.coarsest = hierarchy_.coarsest();
    if (description_.levels.empty()) describe_levels();
    const std::vector<bool> is_in_half = cycle->levels_in_half();
    for (std::size_t depth = 0; depth < description_.levels.size(); ++depth)
      description_.levels[depth].precision = is_in_half[depth] ? "half" : description_.precision;
  }

  void describe_levels() {
    description_.levels = hierarchy_.describe();
    description_.levels.insert(description_.levels.begin(),
                               {matrix_.rows.total(), matrix_.entries, active_ranks(matrix_.rows)});
    Count entries = 0;
    for (const auto& level : description_.levels) entries += level.nnz;
    description_.operator_complexity =
        static_cast<double>(entries) / static_cast<double>(std::max<Count>(matrix_.entries, 1));
  }

  const DistMatrix<T>& matrix_;
  FixedRows fixed_;
  MultigridSettings<T> settings_;
  bool is_wide_;
  bool is_hermitian_;
  bool includes_adjoint_ = false;
  int reserved_columns_ = 0;
  NodeRows<T> finest_;
  Hierarchy<W> hierarchy_;
  int mode_count_;
  std::optional<Buffer<W>> modes_;
  std::optional<MaybeOwned<W>> first_values_;  ///< From the search for rotations to the set-up.
  std::unique_ptr<Cycle<Single<T>>> single_;
  std::unique_ptr<Cycle<T>> wide_;
  HierarchyFindings findings_;
  Report::Multigrid description_;
};

}  // namespace

template <class T>
void check_near_nullspace(const DistMatrix<T>& matrix, const DistVectors<T>* vectors) {
  Runtime& runtime = matrix.runtime;
  runtime.comm().require_same(vectors != nullptr ? std::to_string(vectors->columns) : "none",
                              "the number of near-null vectors");
  if (vectors == nullptr) return;
  if (&vectors->runtime != &runtime || vectors->rows != matrix.rows) {
    fail(ErrorCode::invalid_argument,
         "the near-null vectors must be in the matrix's context, and distributed as its "
         "rows are");
  }
  if (vectors->columns < 1 || vectors->columns > kLargestNode) {
    fail(ErrorCode::invalid_input, "there can be 1 to {} near-null vectors, not {}", kLargestNode,
         vectors->columns);
  }
  VectorSpace space(runtime.device(), runtime.communicator(), matrix.local_rows());
  for (Count j = 0; j < vectors->columns && matrix.rows.total() > 0; ++j) {
    const double norm = space.norm(vectors->view()[j]);
    if (norm > 0 && std::isfinite(norm)) continue;
    fail(ErrorCode::invalid_input, "near-null vector {} is {}", j + 1,
         norm == 0 ? "zero" : "not finite");
  }
}

template <class T>
std::unique_ptr<Multigrid<T>> make_multigrid(const DistMatrix<T>& matrix, bool is_hermitian,
                                             const DistVectors<T>* near_nullspace, FixedRows fixed,
                                             MultigridSettings<T> settings) {
  const int node_size = settings.node_size;
  if (node_size < 1 || node_size > kLargestNode) {
    fail(ErrorCode::invalid_argument, "amg takes a block_size of {} at most, not {}", kLargestNode,
         node_size);
  }
  if (matrix.rows.total() % node_size != 0) {
    fail(ErrorCode::invalid_argument, "the block_size {} does not divide the {} rows", node_size,
         matrix.rows.total());
  }
  const bool has_coarse_solver = settings.coarse_solver.single || settings.coarse_solver.wide;
  if (settings.coarse_rows > kMostDenseRows && !has_coarse_solver) {
    fail(ErrorCode::invalid_argument,
         "amg inverts a coarsest level of {} rows at most, not {}; give it a coarse solver",
         kMostDenseRows, settings.coarse_rows);
  }
  return std::make_unique<VCycleMultigrid<T>>(matrix, is_hermitian, near_nullspace, fixed,
                                              std::move(settings));
}

#define STRAKE_INSTANTIATE(T)                                                      \
  template void check_near_nullspace(const DistMatrix<T>&, const DistVectors<T>*); \
  template std::unique_ptr<Multigrid<T>> make_multigrid(                           \
      const DistMatrix<T>&, bool, const DistVectors<T>*, FixedRows, MultigridSettings<T>);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
