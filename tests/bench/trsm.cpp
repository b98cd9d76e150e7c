#include <set>

#include "dist/matrix/inspect.hpp"
#include "dist/toolbox/operations.hpp"
#include "dist/triangular/dist_triangle.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/bench/timing.hpp"
#include "tests/bench/triangular_peers.hpp"

namespace strake::bench {
namespace {

template <class T>
class TrsmBench {
 public:
  TrsmBench(const Session& session, const DistMatrix<T>& whole)
      : session_(session),
        settings_(session.settings),
        device_(session.device()),
        comm_(session.runtime().comm()),
        repeats_(session.repeats(5)),
        spec_{session.triangle(), settings_.operation != "n", settings_.operation == "c",
              settings_.levels},
        triangle_(keep(whole, spec_.kind.is_upper ? Kept::upper : Kept::lower)),
        b_(session.runtime(), whole.rows, settings_.columns),
        x_(session.runtime(), whole.rows, settings_.columns),
        n_(whole.local_rows()),
        stride_(settings_.by_row ? settings_.columns : 1),
        leading_(settings_.by_row ? 1 : n_) {
    require_square(whole.rows.total(), whole.columns.total());
    if (settings_.by_row && comm_.size() > 1)
      fail(ErrorCode::invalid_argument, "--by-row needs one rank");
    for_each(device_, b_.values.size(), FillRandom<T>{1, whole.first_row(), b_.values.data()});
  }

  Row run() && {
    row_.variant = fmt::format("{} {} x{} {}", settings_.uplo, settings_.operation,
                               settings_.columns, settings_.by_row ? "row" : "col");
    const double analysis = comm_.size() == 1 ? time_on_one_rank() : time_across_ranks();
    row_.notes.emplace_back("analysis_ms", 1e3 * analysis);
    row_.bytes = static_cast<double>(
        sizeof(T) * (triangle_.entries + 2 * triangle_.rows.total() * settings_.columns));
    std::optional<DistMatrix<T>> transposed;
    if (spec_.transposes) transposed.emplace(transpose(triangle_, spec_.conjugates));
    HostMatrix<T> host(transposed ? *transposed : triangle_);
    row_.error = backward_error(host);
    row_.ok = row_.error <= 10 * kEpsilon<T>;
    if constexpr (cuda::kBuilt) {
      if (!session_.on_gpu() || comm_.size() > 1 || triangle_.entries == 0) return row_;
      x_.values.zero();
      const TriangularTimes peer = cusparse_trsm(session_, triangle_.split.local.view(), spec_,
                                                 b_.values.data(), x_.values.data(), repeats_);
      row_.gpu_peer = {settings_.columns == 1 ? "cuSPARSE SpSV" : "cuSPARSE SpSM", peer.solve};
      row_.notes.emplace_back("analysis_ratio", peer.analysis / analysis);
      row_.ok = row_.ok && backward_error(host) <= 10 * kEpsilon<T>;
    }
    return row_;
  }

 private:
  static void require_regular(const Pivot& pivot) {
    if (pivot.is_zero()) fail(ErrorCode::invalid_input, "row {} has a zero pivot", pivot.row + 1);
  }

  // These two return the time of the analysis.

  double time_on_one_rank() {
    const CsrView<T> a = triangle_.split.local.view();
    std::unique_ptr<SparseTriangle<T>> solver;
    const double analysis = median_of_runs(repeats_, [&] {
      solver.reset();
      return time_on_host(device_, [&] {
        solver = std::make_unique<SparseTriangle<T>>(device_, a.pattern(), a.entries, spec_);
        require_regular(solver->set_values(a.values));
      });
    });
    const SparseTriangle<T>& analysed = *solver;
    Buffer<T> workspace(device_, analysed.workspace_size(settings_.columns));
    const auto solve = [&] {
      analysed.solve(T(1), {b_.values.data(), nullptr, stride_, leading_},
                     {x_.values.data(), nullptr, stride_, leading_}, settings_.columns,
                     workspace.data());
    };
    row_.seconds = time_kernels(comm_, device_, repeats_, solve);
    row_.notes.emplace_back("levels", analysed.levels().count);
    return analysis;
  }

  double time_across_ranks() {
    std::optional<DistTriangle<T>> solver;
    const auto slowest = [&](const std::function<void()>& work) {
      return median_of_runs(repeats_, [&] { return comm_.max(time_on_host(device_, work)); });
    };
    const double analysis =
        slowest([&] { require_regular(solver.emplace(triangle_, spec_).pivot()); });
    row_.seconds = slowest([&] { solver.value().solve(T(1), b_, x_); });
    return analysis;
  }

  std::vector<T> column_of(const DistVectors<T>& vectors, Count column) const {
    Buffer<T> copy(device_, n_);
    for_each(
        device_, n_,
        CopyPanel<T>{
            {vectors.values.data() + column * leading_, nullptr, stride_}, {copy.data()}, 1, 0});
    return copy.to_host();
  }

  /// Returns the larger ‖b − op(A)·x‖ / ‖|op(A)|·|x|‖ of the first and the last column.
  double backward_error(const HostMatrix<T>& host) const {
    double largest = 0;
    for (const Count column : std::set<Count>{0, settings_.columns - 1}) {
      const std::vector<T> b = column_of(b_, column);
      const std::vector<T> x = comm_.concatenate(column_of(x_, column));
      double wrong = 0;
      double size = 0;
#pragma omp parallel for reduction(+ : wrong, size)
      for (Count i = 0; i < n_; ++i) {
        const Count row = triangle_.first_row() + i;
        const Wide<T> unit = spec_.kind.has_unit_diagonal ? widen(x[row]) : Wide<T>{};
        Wide<T> difference = widen(b[i]) - unit;
        double terms = magnitude(unit);
        for (Index e = host.offsets[i]; e < host.offsets[i + 1]; ++e) {
          if (spec_.kind.has_unit_diagonal && host.columns[e] == row) continue;
          const Wide<T> term = widen(host.values[e]) * widen(x[host.columns[e]]);
          difference -= term;
          terms += magnitude(term);
        }
        wrong += squared_magnitude(difference);
        size += terms * terms;
      }
      std::array sums{wrong, size};
      comm_.sum_each(sums);
      const double error = triangle_.rows.total() > 0 ? std::sqrt(sums[0] / sums[1]) : 0;
      largest = error < largest || std::isnan(largest) ? largest : error;
    }
    return largest;
  }

  const Session& session_;
  const Settings& settings_;
  Device& device_;
  HostCommunicator& comm_;
  int repeats_;
  TriangleSpec spec_;
  DistMatrix<T> triangle_;
  DistVectors<T> b_;
  DistVectors<T> x_;
  Count n_;
  Count stride_;
  Count leading_;
  Row row_;
};

}  // namespace

Row bench_trsm(const Session& session, char type, const std::string& input) {
  return with_matrix(session, type, input, [&](const auto& matrix) {
    return TrsmBench(session, Access::state(matrix).matrix).run();
  });
}

}  // namespace strake::bench
