#include "dist/amg/multigrid.hpp"

#include "dist/options/table.hpp"
#include "core/vector_space.hpp"
#include "dist/amg/finest_level.hpp"
#include "dist/amg/hierarchy.hpp"

namespace strake::detail {
namespace {

template <class T>
class SmoothedAggregation final : public Multigrid<T> {
 public:
  using W = Wide<T>;

  SmoothedAggregation(const DistMatrix<T>& matrix, bool is_hermitian,
                      const DistVectors<T>* near_nullspace, FixedRows fixed, const Options& options)
      : matrix_(matrix),
        fixed_(fixed),
        may_widen_(!kIsSingle<T> && options.get("amg_precision") == "auto"),
        is_wide_(!kIsSingle<T> && options.get("amg_precision") == "double"),
        is_hermitian_(is_hermitian),
        finest_(matrix, whole_option(options, "block_size")),
        hierarchy_(finest_.pattern(), number_option(options, "amg_threshold").value_or(0)),
        mode_count_(static_cast<int>(near_nullspace != nullptr ? near_nullspace->columns
                                                               : finest_.pattern().layout.height)) {
    if (near_nullspace != nullptr || mode_count_ > 1) {
      modes_ = finest_.modes(near_nullspace != nullptr ? near_nullspace->values.data() : nullptr,
                             mode_count_);
    }
    if (modes_ && fixed) {
      for_each(matrix.runtime.device(), std::ssize(*fixed) * mode_count_,
               ZeroFixedModes<W>{fixed->data(), mode_count_,
                                 modes_->data() + Count{finest_.padding().before} * mode_count_});
    }
    set_up();
    description_.levels = hierarchy_.describe();
    description_.levels.insert(description_.levels.begin(),
                               {matrix.rows.total(), matrix.entries, busy_ranks(matrix.rows)});
    Count entries = 0;
    for (const auto& level : description_.levels) entries += level.nnz;
    description_.operator_complexity =
        static_cast<double>(entries) / static_cast<double>(std::max<Count>(matrix.entries, 1));
    description_.coarsest = hierarchy_.ends_densely() ? "dense" : "smoother";
  }

  void reserve(int columns) override {
    is_wide_ ? wide_->reserve(columns) : single_->reserve(columns);
  }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    is_wide_ ? wide_->apply(x, y) : single_->apply(x, y);
  }
  [[nodiscard]] bool is_heavy() const override { return true; }

  void refresh(bool is_hermitian) override {
    is_hermitian_ = is_hermitian;
    description_.seconds = {};
    set_up();
  }

  void cycle_from(std::size_t depth) override {
    is_wide_ ? wide_->run_from(depth) : single_->run_from(depth);
  }
  [[nodiscard]] double level_bytes(std::size_t depth) const override {
    return is_wide_ ? wide_->bytes_at(depth) : single_->bytes_at(depth);
  }

  [[nodiscard]] bool can_widen() const override { return may_widen_ && !is_wide_; }
  void widen() override {
    is_wide_ = true;
    single_.reset();
    fill(wide_);
  }

  [[nodiscard]] Count nullity() const override { return findings_.nullity; }
  [[nodiscard]] const Report::Multigrid& description() const override { return description_; }

 private:
  void set_up() {
    is_wide_ ? fill(wide_) : fill(single_);
    if (!findings_.suits_single && can_widen()) widen();
  }

  template <class S>
  void fill(std::unique_ptr<Cycle<S>>& cycle) {
    HostCommunicator& comm = matrix_.runtime.comm();
    if (!cycle) cycle = std::make_unique<Cycle<S>>(finest_.padding());
    GivenLevel<W> given{finest_.values(), is_hermitian_, true, {}, mode_count_, {}, {}};
    given.fixed = fixed_;
    given.first_fixed = finest_.padding().before;
    if (modes_)
      given.modes = Buffer<W>::copy_of(matrix_.runtime.device(), modes_->data(), modes_->size());
    Report::Multigrid::Seconds& seconds = description_.seconds;
    findings_ = hierarchy_.fill(*cycle, std::move(given), seconds);
    seconds = comm.broadcast(seconds);
    description_.precision = kIsSingle<S> ? "single" : "double";
  }

  const DistMatrix<T>& matrix_;
  FixedRows fixed_;
  bool may_widen_;
  bool is_wide_;
  bool is_hermitian_;
  FinestLevel<T> finest_;
  Hierarchy hierarchy_;
  int mode_count_;
  std::optional<Buffer<W>> modes_;
  std::unique_ptr<Cycle<Single<T>>> single_;
  std::unique_ptr<Cycle<T>> wide_;
  Hierarchy::Findings findings_;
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
         "the near-null vectors must be in the matrix's context, and dealt to the ranks as its "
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
                                             const Options& options) {
  const int node_size = whole_option(options, "block_size");
  if (node_size > kLargestNode)
    fail(ErrorCode::invalid_argument, "amg takes a block_size of {} at most, not {}", kLargestNode,
         node_size);
  if (matrix.rows.total() % node_size != 0) {
    fail(ErrorCode::invalid_argument, "the block_size {} does not divide the {} rows", node_size,
         matrix.rows.total());
  }
  return std::make_unique<SmoothedAggregation<T>>(matrix, is_hermitian, near_nullspace, fixed,
                                                  options);
}

#define STRAKE_INSTANTIATE(T)                                                      \
  template void check_near_nullspace(const DistMatrix<T>&, const DistVectors<T>*); \
  template std::unique_ptr<Multigrid<T>> make_multigrid(                           \
      const DistMatrix<T>&, bool, const DistVectors<T>*, FixedRows, const Options&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
