// Measures the error of default solves, and their time against running the final stage directly.
#include <filesystem>

#include "dist/direct/mumps.hpp"
#include "dist/matrix/dist_product.hpp"
#include "dist/options/table.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/bench/matrices.hpp"
#include "tests/bench/timing.hpp"
#include "tests/support/exact_solution.hpp"

namespace strake::bench {
namespace {

template <class T>
class PlanBench {
 public:
  /// Only a regular matrix from a file is factorised for a reference.
  PlanBench(const Session& session, const Matrix<T>& matrix, bool is_file)
      : session_(session), matrix_(matrix), host_(Access::state(matrix).matrix) {
    if (is_file && kMumpsBuilt && matrix.rows() == matrix.cols()) exact_.emplace(matrix);
    if (exact_ && !is_regular(*exact_)) exact_.reset();
  }

  Row run(const std::filesystem::path& own_rhs) {
    const Vectors<T> b = product_with_random();
    Row row;
    row.ok = true;
    Report report;
    row.seconds = time(b, session_.settings.options, report);
    row.variant = report.method + "+" + report.precond;
    row.notes = {{"attempts", report.attempts.size()},
                 {"iterations", report.attempts.back().iterations},
                 {"estimate", report.error_estimate}};
    judge("random", b, report, row);

    Report direct;
    const double plan_seconds = time(b, report.options, direct);
    row.ok = row.ok && direct.status == Status::converged;
    row.notes.insert(row.notes.end(),
                     {{"plan_ms", 1e3 * plan_seconds}, {"over_plan", row.seconds / plan_seconds}});

    const auto ones = Vectors<T>::row_sums(matrix_);
    judge("ones", ones, solve(ones, session_.settings.options), row);
    if (std::filesystem::is_regular_file(own_rhs)) {
      const auto own = Vectors<T>::read(matrix_, Input(session_.context, own_rhs));
      judge("own", own, solve(own, session_.settings.options), row);
    }
    return row;
  }

 private:
  /// The factors of a singular matrix give one solution among many, so they miss a part of any x.
  bool is_regular(test::ExactSolver<T>& exact) const {
    const std::vector<T> x = Vectors<T>::random(matrix_).to_host();
    const auto found = exact.solve(exact.times(x));
    return found && test::largest_error(session_.runtime().comm(), *found, x) < 0.1;
  }

  [[nodiscard]] Vectors<T> product_with_random() const {
    const DistMatrix<Native<T>>& a = host_.source;
    DistVectors<Native<T>> x(a.runtime, a.columns, 1);
    for_each(a.runtime.device(), a.local_columns(),
             FillRandom<Native<T>>{1, a.first_column(), x.values.data()});
    auto b = Vectors<T>::zeros(matrix_);
    DistProduct<Native<T>>(a, StorageChoice::csr).apply(x.view(), Access::state(b).vectors.view());
    a.runtime.device().wait();
    return b;
  }

  Report solve(const Vectors<T>& b, const Options& options) {
    auto x = Vectors<T>::zeros(matrix_, b.columns(), Along::columns);
    Report report = Solver<T>(matrix_, options).solve(b, x);
    solution_ = x.to_host();
    solution_.resize(host_.source.local_columns());
    return report;
  }

  double time(const Vectors<T>& b, const Options& options, Report& report) {
    return median_of_runs(session_.repeats(3), [&] {
      report = solve(b, options);
      return report.seconds.setup + report.seconds.solve;
    });
  }

  /// Checks the error in the first column of x or, with no reference, the host's residual.
  void judge(const std::string& name, const Vectors<T>& b, const Report& report, Row& row) {
    std::vector<T> rhs = b.to_host();
    rhs.resize(matrix_.local_rows());
    const double rtol = kIsSingle<Native<T>> ? 1e-4 : 1e-8;
    const double tolerance = number_option(session_.settings.options, "rtol").value_or(rtol);
    row.ok = row.ok && report.status == Status::converged;
    if (const auto exact = exact_ ? exact_->solve(rhs) : std::nullopt) {
      const double error = test::largest_error(session_.runtime().comm(), solution_, *exact);
      row.ok = row.ok && error <= 1000 * tolerance;
      row.error = std::max(row.error, error);
      row.notes.emplace_back("error_" + name, error);
      return;
    }
    const auto native = [](const std::vector<T>& v) { return copy_as<Native<T>, T>(v); };
    const double size =
        host_.distance_from_product(std::vector<Native<T>>(solution_.size()), native(rhs));
    // A gradient takes the ones to b = 0.
    const double residual =
        host_.distance_from_product(native(solution_), native(rhs)) / (size > 0 ? size : 1);
    // An inconsistent least-squares problem keeps a residual, which must be the one reported.
    row.ok = row.ok && residual <= std::max(tolerance, 1.001 * report.residual);
    row.notes.emplace_back("residual_" + name, residual);
  }

  const Session& session_;
  const Matrix<T>& matrix_;
  HostMatrix<Native<T>> host_;
  std::optional<test::ExactSolver<T>> exact_;
  std::vector<T> solution_;
};

}  // namespace

Row bench_auto(const Session& session, char type, const std::string& input) {
  const std::filesystem::path path = input;
  const bool is_file = std::filesystem::is_regular_file(path);
  if (is_file && Input(session.context, input).is_complex())
    type = type == 's' || type == 'c' ? 'c' : 'z';
  std::string own_rhs = path.filename();
  own_rhs.insert(std::min(own_rhs.find('.'), own_rhs.size()), "_b");
  Row row = with_matrix(session, type, input, [&](const auto& matrix) {
    return PlanBench(session, matrix, is_file).run(path.parent_path() / own_rhs);
  });
  if (is_file) row.input = path.filename();
  return row;
}

}  // namespace strake::bench
