// A preconditioner may be built for Ã = L·A·R in place of A, where L scales the rows and may
// permute them, and R scales the columns. R·M⁻¹·L then preconditions A, so the system stays as it
// was given.
#include <algorithm>

#include "core/formats/assembly.hpp"
#include "core/graphs/matching.hpp"
#include "dist/matrix/auction.hpp"
#include "dist/matrix/host_rows.hpp"
#include "dist/preconditioners/builder.hpp"
#include "kernels/fail.hpp"
#include "kernels/stopwatch.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// L and R, for a rank's own rows and columns.
struct Transform {
  std::vector<double> left;
  std::vector<double> right;
  std::vector<Count> places;  ///< The new number of each row, unless it is empty.
  Count unmatched = 0;

  template <class T>
  void scale(HostRows<T>& rows, const std::vector<double>& by_row,
             const std::vector<double>& by_column) {
    rows.scale(by_row, by_column);
    std::ranges::transform(left, by_row, left.begin(), std::multiplies());
    std::ranges::transform(right, by_column, right.begin(), std::multiplies());
  }
};

/// Ruiz's iteration divides each row and column by the square root of its largest entry, until all
/// those are near 1. It keeps a Hermitian matrix so. The factors are powers of two, which round
/// nothing.
template <class T>
void equilibrate(HostRows<T>& rows, Transform& transform) {
  constexpr int kMostSweeps = 12;  // Each halves the exponents, which are below 2¹².
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    std::vector<double> by_row(rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) {
      rows.each_entry(i, [&](Index /*column*/, Wide<T> value) {
        by_row[i] = std::max(by_row[i], magnitude(value));
      });
    }
    std::vector<double> by_column = rows.column_maxima();
    bool changes = false;
    for (std::vector<double>* sizes : {&by_row, &by_column}) {
      for (double& size : *sizes) {
        size = size > 0 ? std::ldexp(1.0, -((std::ilogb(size) + 1) >> 1)) : 1;
        changes = changes || size != 1;
      }
    }
    if (!rows.source.runtime.comm().any(changes)) return;
    transform.scale(rows, by_row, by_column);
  }
}

/// The magnitudes of the entries that are not zero.
template <class T>
HostCsr<double> sizes_of(const HostRows<T>& rows) {
  HostCsr<double> sizes;
  sizes.columns.reserve(rows.entries());
  sizes.values.reserve(rows.entries());
  for (Index i = 0; i < rows.rows(); ++i) {
    rows.each_entry(i, [&](Index j, Wide<T> value) {
      if (!is_zero(value)) sizes.append(j, magnitude(value));
    });
    sizes.end_row();
  }
  return sizes;
}

/// All rows on the first rank, with global columns. The other ranks get no rows.
HostCsr<double> gathered(HostCommunicator& comm, const Partition& owners,
                         const HostCsr<double>& own, const std::vector<Count>& halo) {
  if (comm.size() == 1) return own;
  const Count first = owners.first(comm.rank());
  EntryPieces<double> pieces(comm.size());
  for (Index i = 0; i < own.rows(); ++i) {
    own.each_entry(i, [&](Index j, double size) {
      pieces[0].push_back({first + i, j < own.rows() ? first + j : halo[j - own.rows()], size});
    });
  }
  pieces = comm.all_to_all(std::move(pieces));
  const Index order = to_index(owners.total(), "rows for the matching");
  return bucket_entries<double>(comm.rank() == 0 ? order : 0, [&](auto add) {
    for (const auto& piece : pieces) {
      for (const Entry<double>& entry : piece)
        add(static_cast<Index>(entry.row), static_cast<Index>(entry.column), entry.value);
    }
  });
}

/// This rank's part of the best matching, unless the first rank cannot find that in linear time.
std::optional<Matching> match_on_first_rank(HostCommunicator& comm, const Partition& owners,
                                            const HostCsr<double>& own,
                                            const std::vector<Count>& halo) {
  // On a scattered matrix, this many reads of each entry take about half as long as an auction.
  constexpr Count kReadsPerEntry = 2;
  constexpr Count kFreeReads = 1 << 20;  // These take some hundredths of a second.
  HostCsr<double> sizes = gathered(comm, owners, own, halo);
  const Count most_reads = kFreeReads + kReadsPerEntry * sizes.entries();
  const std::optional<Matching> whole = match_largest(std::move(sizes), most_reads);
  if (comm.any(!whole) || !whole) return {};
  const auto own_part = [&]<class V>(const std::vector<V>& all) {
    std::vector<std::vector<V>> parts(comm.size());
    for (int rank = 0; rank < comm.size() && comm.rank() == 0; ++rank)
      parts[rank].assign(all.begin() + owners.first(rank), all.begin() + owners.end(rank));
    return comm.all_to_all(std::move(parts)).front();
  };
  return Matching{own_part(whole->places), comm.broadcast(whole->unmatched),
                  own_part(whole->row_logs), own_part(whole->column_logs)};
}

/// Returns how and where it has matched the rows.
template <class T>
std::string match(HostRows<T>& rows, Transform& transform) {
  // The first rank needs about 100 MB to gather this many entries.
  constexpr Count kMostGathered = 1 << 21;
  const DistMatrix<T>& matrix = rows.source;
  HostCommunicator& comm = matrix.runtime.comm();
  const HostCsr<double> sizes = sizes_of(rows);
  std::optional<Matching> best;
  if (comm.size() == 1 || std::max(matrix.entries, matrix.rows.total()) <= kMostGathered)
    best = match_on_first_rank(comm, matrix.rows, sizes, rows.halo);
  std::string how = "rows matched on one rank";
  if (!best)
    how = comm.size() > 1 ? "rows matched by an auction on all ranks" : how + " by an auction";
  Matching matching =
      best ? std::move(*best) : match_by_auction(comm, matrix.rows, sizes, rows.halo);
  transform.places = std::move(matching.places);
  transform.unmatched = matching.unmatched;

  // Along a chain the factors can grow without bound, and would then amplify every rounding.
  const double most_log = -std::log(kEpsilon<T>) / 2;
  std::array factors{std::move(matching.row_logs), std::move(matching.column_logs)};
  bool is_wild = transform.unmatched > 0;
  for (std::vector<double>& side : factors) {
    for (double& factor : side) {
      is_wild = is_wild || !(std::fabs(factor) < most_log);
      factor = std::exp(factor);
    }
  }
  if (!comm.any(is_wild)) transform.scale(rows, factors[0], factors[1]);
  return how;
}

/// The smallest ratio, in any row, of the entry that goes on the diagonal to the largest entry.
template <class T>
double weakest_diagonal(const HostRows<T>& rows, const std::vector<Count>& places) {
  double weakest = 1;
  for (Index i = 0; i < rows.rows(); ++i) {
    double diagonal = 0;
    double largest = 0;
    rows.each_entry(i, [&](Index j, Wide<T> value) {
      largest = std::max(largest, magnitude(value));
      if (rows.global(j) == places[i]) diagonal = magnitude(value);
    });
    weakest = std::min(weakest, largest > 0 ? diagonal / largest : 0);
  }
  return 1 - rows.source.runtime.comm().max(1 - weakest);
}

template <class T>
class Scaling final : public WrapperNode<T> {
 public:
  explicit Scaling(const NodeInput<T>& input)
      : given_(input.problem),
        options_(Options(input.options).set("preprocess", "none")),
        requirements_(input.requirements),
        matches_(input.options.get("preprocess") == "match") {
    analyse();
  }
  Scaling(const Scaling&) = delete;
  Scaling& operator=(const Scaling&) = delete;
  /// The inner node refers to members of this class, so it must go first.
  ~Scaling() override { this->inner_.reset(); }

  SetUpResult update() override {
    std::optional<double> analysis_seconds;
    if (!std::exchange(has_values_, false) && !take_values()) {
      const Stopwatch clock;
      analyse();
      has_values_ = false;
      analysis_seconds = clock.seconds();
    }
    SetUpResult result = this->inner_->update();
    if (has_adjoint_ && !result.obstacle) prepare_adjoint();
    result.unmatched = matched_.unmatched;
    if (analysis_seconds) result.analysis_seconds = analysis_seconds;
    result.note.insert(0, what_is_done_ + (result.note.empty() ? "" : ", "));
    return result;
  }

  void prepare_adjoint() override {
    has_adjoint_ = true;
    left_->adjoint();
    this->inner_->prepare_adjoint();
  }
  void reserve(int columns) override {
    left_->product.reserve(columns);
    if (has_adjoint_) left_->adjoint().product.reserve(columns);
    middle_ = {given_.space.device(), right_.size(), columns};
    this->inner_->reserve(columns);
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    left_->product.apply(x, middle_);
    this->inner_->apply(middle_, y);
    scale_columns(y, y);
  }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    scale_columns(x, y);
    this->inner_->apply_adjoint(y, middle_);
    left_->adjoint().product.apply(middle_, y);
  }

  /// Any product is with its own copy of the matrix.
  [[nodiscard]] bool multiplies() const override { return false; }
  [[nodiscard]] Report::Plan describe() const override {
    return this->describe_around("scaling", what_is_done_);
  }

 private:
  static Transform identity(Index rows) {
    return {std::vector(rows, 1.0), std::vector(rows, 1.0), {}};
  }

  /// Chooses the order of the rows, and so the pattern of Ã.
  void analyse() {
    this->inner_.reset();
    scaled_.reset();
    left_.reset();
    HostRows<T> rows(given_.matrix);
    Transform transform = identity(rows.rows());
    equilibrate(rows, transform);
    if (matches_) {
      what_is_done_ = match(rows, transform);
      matched_ = transform;
      matched_quality_ = weakest_diagonal(rows, transform.places);
    }
    scaled_matrix_ =
        std::make_unique<DistMatrix<T>>(rows.renumbered(given_.matrix.rows, transform.places, {}));
    left_matrix_ = std::make_unique<DistMatrix<T>>(store(rows, transform));
    left_ = std::make_unique<Problem<T>>(*left_matrix_);
    scaled_ = std::make_unique<Problem<T>>(*scaled_matrix_);
    scaled_->fixed_rows = given_.fixed_rows;
    this->inner_ = make_preconditioner<T>({*scaled_, options_, requirements_});
    has_values_ = true;
  }

  /// Scales the new values, and keeps the order of the rows. False if that order no longer gives a
  /// usable diagonal.
  bool take_values() {
    // Threshold pivoting commonly accepts a pivot that is a hundredth of the best.
    constexpr double kAcceptedShare = 0.01;
    HostRows<T> rows(given_.matrix);
    Transform transform = identity(rows.rows());
    if (matches_) {
      transform.places = matched_.places;
      transform.scale(rows, matched_.left, matched_.right);
    }
    equilibrate(rows, transform);
    if (matches_ &&
        !(weakest_diagonal(rows, transform.places) > kAcceptedShare * matched_quality_ &&
          matched_.unmatched == 0))
      return false;
    scaled_matrix_->copy_values(rows.renumbered(given_.matrix.rows, transform.places, {}));
    left_matrix_->copy_values(store(rows, transform));
    scaled_->update();
    left_->update();
    return true;
  }

  /// Keeps R, and returns L as a matrix. It overwrites `rows`.
  DistMatrix<T> store(HostRows<T>& rows, const Transform& transform) {
    std::vector<T> right;
    HostCsr<Wide<T>> diagonal;
    for (Index i = 0; i < rows.rows(); ++i) {
      right.push_back(from_parts<T>(transform.right[i], 0));
      diagonal.append(i, Wide<T>(transform.left[i]));
      diagonal.end_row();
    }
    right_ = Buffer<T>::from_host(given_.space.device(), right);
    static_cast<HostCsr<Wide<T>>&>(rows) = std::move(diagonal);
    return rows.renumbered(given_.matrix.rows, transform.places, {});
  }

  void scale_columns(MultiVectorView<const T> x, MultiVectorView<T> y) {
    for (Count j = 0; j < x.columns; ++j)
      given_.space.each(MultiplyElements<T>{right_.data(), x[j], y[j]});
  }

  Problem<T>& given_;
  Options options_;  ///< Of the inner preconditioner.
  Requirements requirements_;
  bool matches_;
  std::string what_is_done_ = "equilibrated";
  Transform matched_;  ///< As the matching left it.
  double matched_quality_ = 1;
  bool has_values_ = false;  ///< Ã has the present values, but the inner preconditioner has not.
  bool has_adjoint_ = false;
  std::unique_ptr<DistMatrix<T>> scaled_matrix_;
  std::unique_ptr<DistMatrix<T>> left_matrix_;
  std::unique_ptr<Problem<T>> scaled_;
  std::unique_ptr<Problem<T>> left_;
  Buffer<T> right_;
  MultiVector<T> middle_;
};

}  // namespace

template <class T>
std::unique_ptr<SolverNode<T>> make_scaling(const NodeInput<T>& input) {
  return std::make_unique<Scaling<T>>(input);
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<SolverNode<T>> make_scaling(const NodeInput<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
