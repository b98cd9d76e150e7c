#include "dist/direct/mumps.hpp"

#include <cmumps_c.h>
#include <dmumps_c.h>
#include <smumps_c.h>
#include <zmumps_c.h>

#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>
#include <tuple>

#include "core/formats/assembly.hpp"
#include "core/graphs/fill_reducing_order.hpp"
#include "core/graphs/run_ordering.hpp"
#include "core/linked_copy.hpp"
#include "dist/matrix/host_rows.hpp"
#include "dist/runtime/long_call.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/dense/library.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

template <class T>
using Instance = std::tuple_element_t<
    (kIsComplex<T> ? 2 : 0) + (kIsSingle<T> ? 0 : 1),
    std::tuple<SMUMPS_STRUC_C, DMUMPS_STRUC_C, CMUMPS_STRUC_C, ZMUMPS_STRUC_C>>;

void call(SMUMPS_STRUC_C& instance) { smumps_c(&instance); }
void call(DMUMPS_STRUC_C& instance) { dmumps_c(&instance); }
void call(CMUMPS_STRUC_C& instance) { cmumps_c(&instance); }
void call(ZMUMPS_STRUC_C& instance) { zmumps_c(&instance); }

/// MUMPS keeps state in Fortran modules, which all its instances share.
std::mutex one_call_at_a_time;

enum class Job { begin = -1, end = -2, analyse = 1, factorise = 2, solve = 3 };

// The entries of ICNTL, INFO and INFOG, by their numbers in MUMPS's manual, which count from 1.
enum Setting {
  kErrorStream = 1,
  kWarningStream = 2,
  kReportStream = 3,
  kVerbosity = 4,
  kOrdering = 7,
  kSolvesUntransposed = 9,
  kSequentialRoot = 13,
  kSparePercent = 14,
  kMatrixLayout = 18,
  kRhsLayout = 20,
  kSolutionLayout = 21,
  kFindsNullPivots = 24,
};
constexpr int kNullPivotBound = 3;  // In CNTL.
enum Finding {
  kStatus = 1,
  kDetail = 2,
  kMegabytes = 15,
  kOwnPivots = 23,
  kNullPivots = 28,
  kFactorEntries = 29
};

constexpr std::string_view kMumps = "MUMPS";

// Bounds that no core is expected to beat, for low estimates of the time of a call.
constexpr double kSecondsForEntry = 2e-8;
constexpr double kMostFlops = 2e11;

/// All that a call of MUMPS touches. An abandoned call keeps it alive.
template <class T>
struct Shared {
  MpiHandle communicator;
  Instance<T> instance{};
  std::vector<MUMPS_INT> rows;
  std::vector<MUMPS_INT> columns;
  std::vector<T> values;
  std::vector<MUMPS_INT> steps;  ///< When each row is eliminated, on the first rank.
  std::vector<T> given;
  std::vector<MUMPS_INT> given_rows;
  std::vector<T> found;
  std::vector<MUMPS_INT> found_rows;
};

template <class T>
class Mumps final : public WholeFactors<T> {
 public:
  Mumps(const DistMatrix<T>& a, bool is_symmetric) : a_(a), comm_(a.runtime.comm()) {
    to_index(a_.rows.total(), "rows for MUMPS's analysis");
    instance_.par = 1;
    // Its LDLᵀ without pivoting, for definite matrices, was no faster.
    instance_.sym = is_symmetric ? 2 : 0;
    comm_.duplicate_into(communicator_);
    // MUMPS looks at few statuses, so a failure must not return to it.
    check_mpi(MPI_Comm_set_errhandler(communicator_.get(), MPI_ERRORS_ARE_FATAL));
    instance_.comm_fortran = static_cast<MUMPS_INT>(MPI_Comm_c2f(communicator_.get()));
    run(Job::begin);
    check();
    configure();
  }
  /// Collective, so a failure must have reached all ranks before it unwinds past this.
  ~Mumps() override {
    if (is_mpi_running() && !comm_.has_lost_peer()) {
      after_abandoned_call(kMumps, work(Job::end));
    } else {
      *communicator_.place() = MPI_COMM_NULL;  // Freeing it might wait for the lost rank.
    }
  }

  void analyse() {
    list_entries();
    if (a_.rows.total() == 0) return;
    choose_order();
    run(Job::analyse, kSecondsForEntry * static_cast<double>(a_.entries));
    check();
    planned_bytes_ = 1e6 * instance_.info[kMegabytes - 1] / (100 + setting(kSparePercent));
  }

  Factorised factorise(bool /*may_be_positive_definite*/) override {
    const int ranks = comm_.size();
    Factorised result{
        instance_.sym != 0 ? "ldlt" : "lu",
        ranks == 1 ? "MUMPS on the CPU"
                   : fmt::format("MUMPS on the CPUs of {} ranks, analysed on the first", ranks)};
    if (a_.rows.total() == 0) return result;
    comm_.collectively([&] { run_factorisation(); });
    result.nullity = finding(kNullPivots);
    // A negative value counts millions.
    result.entries =
        std::max<Count>(finding(kFactorEntries), Count{-1'000'000} * finding(kFactorEntries));
    return result;
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { solve(x, y, false); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    solve(x, y, true);
  }

 private:
  void run_factorisation() {
    // The first factors take the values that were listed for the analysis.
    const bool has_factors = std::exchange(has_factors_, true);
    if (has_factors) list_entries();
    // Delayed pivots take memory that the analysis cannot foresee, so the allowance grows until the
    // factors fit, up to a thousand times the estimate.
    constexpr int kMostSparePercent = 100'000;
    for (bool is_held = has_factors;; setting(kSparePercent) *= 4) {
      if (!std::exchange(is_held, false))
        require_memory(planned_bytes_ * (100 + setting(kSparePercent)));
      run(Job::factorise,
          std::max(kSecondsForEntry * static_cast<double>(a_.entries) / comm_.size(),
                   instance_.rinfog[0] / (kMostFlops * comm_.size())));
      if (!lacks_workspace() || setting(kSparePercent) > kMostSparePercent) break;
    }
    check();
  }

  /// MUMPS solves with A or Aᵀ, so A⁻ᴴ·x is the conjugate of A⁻ᵀ times the conjugate of x.
  void solve(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint) {
    if (a_.rows.total() == 0) return;
    const auto conjugate_if_adjoint = [&](std::vector<T>& values) {
      for (T& value : values) value = is_adjoint ? conjugate(value) : value;
    };
    setting(kSolvesUntransposed) = is_adjoint ? 0 : 1;
    Device& device = a_.runtime.device();
    const Count own = a_.local_rows();
    // MUMPS wants arrays even where they are empty.
    const Count height = std::max<Count>(own, 1);
    const MUMPS_INT pivots = instance_.info[kOwnPivots - 1];
    auto& given = shared_->given = std::vector<T>(height * x.columns);
    auto& given_rows = shared_->given_rows = std::vector<MUMPS_INT>(height);
    auto& found = shared_->found = std::vector<T>(std::max(pivots, 1) * x.columns);
    auto& found_rows = shared_->found_rows = std::vector<MUMPS_INT>(std::max(pivots, 1));
    std::iota(given_rows.begin(), given_rows.end(), a_.first_row() + 1);
    for (Count j = 0; j < x.columns; ++j)
      device.transfer(&given[j * height], x[j], own * sizeof(T));
    conjugate_if_adjoint(given);
    instance_.nrhs = static_cast<MUMPS_INT>(x.columns);
    instance_.nloc_rhs = static_cast<MUMPS_INT>(own);
    instance_.lrhs_loc = static_cast<MUMPS_INT>(height);
    instance_.irhs_loc = given_rows.data();
    instance_.rhs_loc = as_mumps(given);
    instance_.lsol_loc = std::max(pivots, 1);
    instance_.isol_loc = found_rows.data();
    instance_.sol_loc = as_mumps(found);
    run(Job::solve);
    check();
    conjugate_if_adjoint(found);

    EntryPieces<T> pieces(comm_.size());
    for (MUMPS_INT k = 0; k < pivots; ++k) {
      const Count row = found_rows[k] - 1;
      for (Count j = 0; j < x.columns; ++j)
        pieces[a_.rows.owner(row)].push_back({row, j, found[j * pivots + k]});
    }
    for (const auto& piece : comm_.all_to_all(std::move(pieces))) {
      for (const Entry<T>& entry : piece)
        given[entry.column * height + entry.row - a_.first_row()] = entry.value;
    }
    for (Count j = 0; j < x.columns; ++j)
      device.transfer(y[j], &given[j * height], own * sizeof(T));
    comm_.check_errors();
  }

  MUMPS_INT& setting(Setting number) { return instance_.icntl[number - 1]; }
  [[nodiscard]] MUMPS_INT finding(Finding number) const { return instance_.infog[number - 1]; }
  auto* as_mumps(std::vector<T>& values) {
    return reinterpret_cast<decltype(instance_.a)>(values.data());
  }

  void list_entries() {
    const HostRows<T> rows(a_);
    rows_.clear();
    columns_.clear();
    values_.clear();
    const auto add = [&](Count row, Count column, T value) {
      if (instance_.sym != 0 && column > row) return;
      rows_.push_back(static_cast<MUMPS_INT>(row + 1));
      columns_.push_back(static_cast<MUMPS_INT>(column + 1));
      values_.push_back(value);
    };
    for (Index i = 0; i < rows.rows(); ++i) {
      add(rows.global(i), rows.global(i), T{});  // So that an empty row is a null pivot too.
      rows.each_entry(i, [&](Index j, Wide<T> value) {
        add(rows.global(i), rows.global(j), static_cast<T>(value));
      });
    }
    instance_.nnz_loc = std::ssize(values_);
    instance_.irn_loc = rows_.data();
    instance_.jcn_loc = columns_.data();
    instance_.a_loc = as_mumps(values_);
  }

  /// MUMPS's own choice may be PORD, which can take quadratic time, or exit the process.
  void choose_order() {
    constexpr int kGiven = 1;
    constexpr int kOwnMinimumDegree = 6;
    // A + Aᵀ has up to twice the entries, and AMD's 32-bit indices must reach as far again.
    if (comm_.sum(std::ssize(rows_)) > kMostIndices / 4) {
      setting(kOrdering) = kOwnMinimumDegree;
      return;
    }
    setting(kOrdering) = kGiven;
    const auto [order, fill] = run_ordering(
        pattern_on_first_rank(),
        [threads = CpuDevice::from(a_.runtime.host()).threads()](const HostPattern& pattern) {
          return fill_reducing_order(pattern, threads);
        });
    if (comm_.rank() != 0) return;
    std::vector<MUMPS_INT>& steps = shared_->steps;
    steps.resize(order.size());
    for (MUMPS_INT step = 0; step < instance_.n; ++step) steps[order[step]] = step + 1;
    instance_.perm_in = steps.data();
    // This is MUMPS's default bound for a null pivot, relative to ‖A‖. Its own search for the
    // height takes quadratic time in the children of a node, of which an arrow has n.
    using Bound = std::remove_extent_t<decltype(instance_.cntl)>;
    instance_.cntl[kNullPivotBound - 1] =
        std::sqrt(static_cast<Bound>(fill.height)) * std::numeric_limits<Bound>::epsilon();
  }

  /// The pattern of the listed entries. It is empty on the other ranks.
  HostPattern pattern_on_first_rank() {
    const auto gathered = [&](std::vector<Index> own) {
      std::vector<std::vector<Index>> outgoing(comm_.size());
      outgoing[0] = std::move(own);
      return comm_.all_to_all(std::move(outgoing));
    };
    std::vector<Index> lengths(a_.local_rows());
    for (const MUMPS_INT row : rows_) ++lengths[row - 1 - a_.first_row()];
    HostPattern pattern;
    for (const std::vector<Index>& part : gathered(std::move(lengths))) {
      for (const Index length : part) pattern.offsets.push_back(pattern.offsets.back() + length);
    }
    pattern.columns.reserve(pattern.offsets.back());
    for (const std::vector<Index>& part : gathered({columns_.begin(), columns_.end()})) {
      for (const Index column : part) pattern.columns.push_back(column - 1);
    }
    return pattern;
  }

  void configure() {
    constexpr int kDistributedMatrix = 3;
    constexpr int kDistributedRhs = 10;
    setting(kErrorStream) = setting(kWarningStream) = setting(kReportStream) = -1;
    setting(kVerbosity) = 0;
    setting(kSequentialRoot) = 1;  // ScaLAPACK would not find the root's null pivots.
    setting(kSparePercent) = 50;
    setting(kMatrixLayout) = kDistributedMatrix;
    setting(kRhsLayout) = kDistributedRhs;
    setting(kSolutionLayout) = 1;
    setting(kFindsNullPivots) = 1;
    instance_.n = static_cast<MUMPS_INT>(a_.rows.total());
  }

  void require_memory(double bytes) const {
    const auto available = static_cast<double>(a_.runtime.host().available_bytes());
    if (bytes <= available) return;
    fail(ErrorCode::out_of_memory,
         "out of memory: the direct method's factors would need {:.3g} GiB on a rank that has "
         "{:.3g} GiB left",
         bytes / 0x1p30, available / 0x1p30);
  }

  [[nodiscard]] std::function<void()> work(Job job) const {
    return [shared = shared_, job] {
      shared->instance.job = static_cast<int>(job);
      const std::scoped_lock lock(one_call_at_a_time);
      call(shared->instance);
    };
  }

  void run(Job job, double expected_seconds = 0) {
    const cpu::BlasThreads threads(a_.runtime.host());
    run_long_call(a_.runtime, {kMumps, expected_seconds, true}, work(job));
  }

  [[nodiscard]] bool lacks_workspace() const {
    constexpr std::array kCodes{-8, -9, -14, -15, -17, -20};
    return std::ranges::count(kCodes, finding(kStatus)) > 0;
  }

  void check() const {
    const int status = finding(kStatus);
    if (status >= 0) return;
    if (lacks_workspace() || status == -5 || status == -7 || status == -11 || status == -13)
      fail(ErrorCode::out_of_memory, "out of memory in MUMPS (its error {})", status);
    fail(ErrorCode::internal, "MUMPS failed with its error {}, {}", status, finding(kDetail));
  }

  const DistMatrix<T>& a_;
  HostCommunicator& comm_;
  std::shared_ptr<Shared<T>> shared_ = std::make_shared<Shared<T>>();
  MpiHandle& communicator_ = shared_->communicator;
  Instance<T>& instance_ = shared_->instance;
  double planned_bytes_ = 0;  ///< For each per cent of the estimate.
  bool has_factors_ = false;
  std::vector<MUMPS_INT>& rows_ = shared_->rows;
  std::vector<MUMPS_INT>& columns_ = shared_->columns;
  std::vector<T>& values_ = shared_->values;
};

}  // namespace

bool has_mumps() {
  static const bool is_own = is_linked_copy(reinterpret_cast<void (*)()>(dmumps_c), "dmumps_c") &&
                             is_linked_copy(reinterpret_cast<void (*)()>(zmumps_c), "zmumps_c");
  return is_own;
}

template <class T>
std::unique_ptr<WholeFactors<T>> analyse_with_mumps(const DistMatrix<T>& a, bool is_symmetric) {
  require_mumps();
  auto factors = std::make_unique<Mumps<T>>(a, is_symmetric);
  a.runtime.comm().collectively([&] { factors->analyse(); });
  return factors;
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<WholeFactors<T>> analyse_with_mumps(const DistMatrix<T>&, bool);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
