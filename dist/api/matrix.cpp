#include "dist/api/states.hpp"
#include "dist/io/load_matrix.hpp"
#include "dist/io/matrix_files.hpp"
#include "dist/matrix/inspect.hpp"
#include "kernels/stopwatch.hpp"

namespace strake {

using namespace detail;

namespace {

/// The slowest rank's, with its device's work done.
double seconds_on_all(Runtime& runtime, const Stopwatch& clock) {
  runtime.device().wait();
  return runtime.team().max(clock.seconds());
}

}  // namespace

template <class T>
Matrix<T>::Matrix(const Context& context, std::int64_t cols, std::span<const std::int64_t> offsets,
                  std::span<const std::int64_t> columns, std::span<const T> values) {
  const std::shared_ptr<Runtime>& runtime = Access::pointer(context);
  Team& team = runtime->team();
  state_ = team.collectively([&] {
    const Stopwatch clock;
    if (cols < 0) fail(ErrorCode::invalid_argument, "a matrix cannot have {} columns", cols);
    team.require_same(std::to_string(cols), "the number of columns");
    const Count local = to_index(std::max<Count>(std::ssize(offsets) - 1, 0), "rows");
    const Partition rows = Partition::from_sizes(team.gather_all(local));
    CallerRows<Native<T>> given{rows.first(team.rank()), cols, offsets, columns,
                                copy_as<Native<T>>(values)};
    return std::make_shared<State>(State{
        runtime,
        {*runtime, rows, cols, assemble_rows(runtime->device(), runtime->host(), std::move(given))},
        "auto",
        seconds_on_all(*runtime, clock)});
  });
}

template <class T>
Matrix<T>::Matrix(Input input, const Options& options) {
  Source& source = Access::state(input);
  const std::shared_ptr<Runtime>& runtime = source.runtime();
  state_ = runtime->team().collectively([&] {
    const Stopwatch clock;
    std::string partition = options.get("partition");
    runtime->team().require_same(partition, "the partition");
    auto matrix = load_matrix<Native<T>>(source, partition);
    return std::make_shared<State>(State{runtime, std::move(matrix), partition,
                                         seconds_on_all(*runtime, clock),
                                         source.header().is_dense()});
  });
}

template <class T>
MatrixInfo Matrix<T>::info() const {
  const auto& matrix = Access::state(*this).matrix;
  return matrix.runtime.team().collectively([&] {
    const ExactSymmetry symmetry = exact_symmetry(matrix);
    return MatrixInfo{rows(),
                      cols(),
                      matrix.entries,
                      frobenius_norm(matrix),
                      symmetry.symmetric,
                      symmetry.hermitian,
                      diagonal_of(matrix).zeros};
  });
}

template <class T>
void Matrix<T>::write(const std::string& path, int index_bits) const {
  const auto& matrix = Access::state(*this).matrix;
  Team& team = matrix.runtime.team();
  team.collectively([&] {
    team.require_same(fmt::format("{} with {} bits", path, index_bits), "the output");
    write_matrix(matrix, path, index_bits, state_->was_dense);
  });
}

template <class T>
std::int64_t Matrix<T>::rows() const {
  return Access::state(*this).matrix.rows.total();
}

template <class T>
std::int64_t Matrix<T>::cols() const {
  return Access::state(*this).matrix.columns.total();
}

template <class T>
std::int64_t Matrix<T>::first_row() const {
  return Access::state(*this).matrix.first_row();
}

template <class T>
std::int64_t Matrix<T>::local_rows() const {
  return Access::state(*this).matrix.local_rows();
}

STRAKE_INSTANTIATE_PUBLIC(Matrix)

}  // namespace strake
