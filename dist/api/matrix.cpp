#include "core/toolbox/check.hpp"
#include "dist/api/callers_arrays.hpp"
#include "dist/api/local_matrix_state.hpp"
#include "dist/io/load_matrix.hpp"
#include "dist/io/matrix_files.hpp"
#include "dist/matrix/global_rows.hpp"
#include "dist/matrix/inspect.hpp"
#include "dist/matrix/value_range.hpp"
#include "kernels/stopwatch.hpp"

namespace strake {

using namespace detail;

namespace {

/// The slowest rank's, with its device's work done.
double seconds_on_all(Runtime& runtime, const Stopwatch& clock) {
  runtime.device().wait();
  return runtime.comm().max(clock.seconds());
}

/// A caller's array, where the device can read it.
class OnDevice {
 public:
  OnDevice(Runtime& runtime, Memory memory, const void* data, Count count, std::size_t size,
           std::string_view name)
      : data_(data) {
    require_array(runtime, memory, data, count, memory == Memory::host ? 1 : size, name);
    if (memory == Memory::device) return;
    room_ = {runtime.device(), count * static_cast<Count>(size)};
    runtime.device().transfer(room_.data(), data, room_.bytes());
    data_ = room_.data();
  }
  OnDevice(Runtime& runtime, Memory memory, Indices indices, Count count, std::string_view name)
      : OnDevice(runtime, memory, indices.data, count, indices.is_wide ? 8 : 4, name) {}

  template <class V>
  [[nodiscard]] const V* data() const {
    return static_cast<const V*>(data_);
  }

 private:
  const void* data_;
  Buffer<std::byte> room_;
};

template <class State, class T, template <class> class Given>
std::shared_ptr<State> assembled(const Context& context, const Given<T>& given, Indices rows) {
  constexpr bool kIsCompressed = std::is_same_v<Given<T>, CompressedRows<T>>;
  using N = Native<T>;
  const std::shared_ptr<Runtime>& runtime = Access::pointer(context);
  HostCommunicator& comm = runtime->comm();
  return runtime->enter(kIsCompressed ? "a matrix from rows" : "a matrix from coordinates", [&] {
    const Stopwatch clock;
    if (given.cols < 0)
      fail(ErrorCode::invalid_argument, "a matrix cannot have {} columns", given.cols);
    require_base(given.base);
    comm.require_same(std::to_string(given.cols), "the number of columns");
    const Count own = size_of(given.local_rows, "rows");
    const Index count = size_of(given.entries, "entries");
    const Partition partition = Partition::from_sizes(comm.gather_all(own));
    AssemblyPlan plan;
    const auto own_rows = [&] {
      const Count offsets = own > 0 ? own + 1 : 0;
      const OnDevice lines(*runtime, given.memory, rows, kIsCompressed ? offsets : count,
                           kIsCompressed ? "offsets" : "rows");
      const OnDevice columns(*runtime, given.memory, given.column_indices, count, "columns");
      const OnDevice values(*runtime, given.memory, given.values, count, sizeof(T), "values");
      const GivenEntries<N> entries{{lines.data<void>(), rows.is_wide},
                                    {columns.data<void>(), given.column_indices.is_wide},
                                    values.data<N>(),
                                    count,
                                    given.base,
                                    given.cols};
      return kIsCompressed ? plan.take_rows(*runtime, partition, entries)
                           : plan.take_coordinates(*runtime, partition, entries);
    };
    DistMatrix<N> matrix(*runtime, partition, given.cols, own_rows());
    return std::make_shared<State>(State{runtime, std::move(matrix), "auto",
                                         seconds_on_all(*runtime, clock), false, std::move(plan)});
  });
}

template <class T>
CompressedRows<T> host_rows(const Context& context, std::int64_t cols,
                            std::span<const std::int64_t> offsets,
                            std::span<const std::int64_t> columns, std::span<const T> values) {
  return Access::state(context).comm().collectively([&] {
    if (columns.size() != values.size()) {
      fail(ErrorCode::invalid_input, "there are {} column indices, but {} values", columns.size(),
           values.size());
    }
    return CompressedRows<T>{std::max<Count>(std::ssize(offsets) - 1, 0),
                             cols,
                             std::ssize(values),
                             offsets.data(),
                             columns.data(),
                             values.data()};
  });
}

template <class State, class V>
void take_values(State& state, const char* call, std::span<const V> values, Memory memory) {
  require_idle(state);
  state.runtime->enter(call, [&] {
    const Index count = size_of(std::ssize(values), "entries");
    state.plan.require_count(state.matrix, count);
    const OnDevice given(*state.runtime, memory, values.data(), count, sizeof(V), "values");
    state.plan.set_values(state.matrix, given.data<Native<V>>());
  });
}

}  // namespace

template <class T>
Matrix<T>::Matrix(const Context& context, const CompressedRows<T>& rows)
    : state_(assembled<State>(context, rows, rows.offsets)) {}

template <class T>
Matrix<T>::Matrix(const Context& context, const Coordinates<T>& entries)
    : state_(assembled<State>(context, entries, entries.row_indices)) {}

template <class T>
Matrix<T>::Matrix(const Context& context, std::int64_t cols, std::span<const std::int64_t> offsets,
                  std::span<const std::int64_t> columns, std::span<const T> values)
    : Matrix(context, host_rows(context, cols, offsets, columns, values)) {}

template <class T>
Matrix<T> Matrix<T>::from_double(const Matrix<DoubleOf<T>>& given) {
  using N = Native<T>;
  if constexpr (kIsSingle<N>) {
    const auto& wide = Access::state(given);
    Runtime& runtime = *wide.runtime;
    return Matrix(runtime.enter("rounding a matrix", [&] {
      const Stopwatch clock;
      GlobalRows<Wide<N>> rows = rows_of(wide.matrix);
      if (!is_in_single_range(runtime.device(), rows.values))
        require_single_range(rows, wide.matrix.first_row());
      DistMatrix<N> matrix(
          DistMatrix<Wide<N>>(runtime, wide.matrix.rows, wide.matrix.columns, std::move(rows)));
      AssemblyPlan plan = wide.plan.copy(runtime.device());
      return std::make_shared<State>(State{wide.runtime, std::move(matrix), wide.partition,
                                           wide.read_seconds + seconds_on_all(runtime, clock),
                                           wide.was_dense, std::move(plan)});
    }));
  } else {
    return given;
  }
}

template <class T>
void Matrix<T>::set_values(std::span<const T> values, Memory memory) {
  take_values(Access::state(*this), "setting values", values, memory);
}

template <class T>
void Matrix<T>::set_values_from_double(std::span<const DoubleOf<T>> values, Memory memory) {
  take_values(Access::state(*this), "setting values from double precision", values, memory);
}

template <class T>
void Matrix<T>::set_values(const Matrix& other) {
  State& state = Access::state(*this);
  require_idle(state);
  state.runtime->enter("copying values",
                       [&] { state.matrix.copy_values(Access::state(other).matrix); });
}

template <class T>
Matrix<T>::Matrix(Input input, const Options& options) {
  Source& source = Access::state(input);
  const std::shared_ptr<Runtime>& runtime = source.runtime();
  state_ = runtime->enter("loading a matrix", [&] {
    const Stopwatch clock;
    std::string partition = options.get("partition");
    runtime->comm().require_same(partition, "the partition");
    auto matrix = load_matrix<Native<T>>(source, partition);
    return std::make_shared<State>(State{runtime, std::move(matrix), partition,
                                         seconds_on_all(*runtime, clock),
                                         source.header().is_dense()});
  });
}

template <class T>
Matrix<T>::Matrix(const LocalMatrix<T>& rows) {
  const auto& given = Access::state(rows);
  Runtime& runtime = *given.runtime;
  HostCommunicator& comm = runtime.comm();
  state_ = runtime.enter("a matrix from local ones", [&] {
    using N = Native<T>;
    comm.require_same(std::to_string(given.arrays.columns), "the number of columns");
    const Partition partition = Partition::from_sizes(comm.gather_all(Count{given.arrays.rows}));
    const LocalMatrix<T> on_device =
        given.memory == Memory::device ? rows : rows.transfer(Memory::device);
    GlobalRows<N> own = Access::state(on_device).with_csr([&](const CsrView<N>& csr) {
      auto checked = checked_arrays(Arrays<N>{{{}, csr.rows, given.arrays.columns, csr.entries},
                                              {csr.offsets, nullptr, csr.columns},
                                              csr.values});
      checked.first_line = partition.first(comm.rank());
      require_valid(find_fault(runtime.device(), checked, {{.sorted = true}}));
      return with_global_columns(runtime.device(), csr, csr.rows, {nullptr, 0});
    });
    return std::make_shared<State>(State{
        given.runtime, {runtime, partition, given.arrays.columns, std::move(own)}, "auto", 0});
  });
}

template <class T>
MatrixInfo Matrix<T>::info() const {
  const auto& matrix = Access::state(*this).matrix;
  return matrix.runtime.enter("describing a matrix", [&] {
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
void Matrix<T>::write(const std::string& path, int index_bits, const std::string& comments) const {
  const auto& matrix = Access::state(*this).matrix;
  matrix.runtime.enter("writing a matrix", [&] {
    matrix.runtime.comm().require_same(fmt::format("{} with {} bits", path, index_bits),
                                       "the output");
    write_matrix(matrix, path, index_bits, state_->was_dense, comments);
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
std::int64_t Matrix<T>::nnz() const {
  return Access::state(*this).matrix.entries;
}

template <class T>
std::int64_t Matrix<T>::local_nnz() const {
  return Access::state(*this).matrix.split.entries();
}

template <class T>
std::int64_t Matrix<T>::first_row() const {
  return Access::state(*this).matrix.first_row();
}

template <class T>
std::int64_t Matrix<T>::local_rows() const {
  return Access::state(*this).matrix.local_rows();
}

template <class T>
std::int64_t Matrix<T>::local_cols() const {
  return Access::state(*this).matrix.local_columns();
}

STRAKE_INSTANTIATE_PUBLIC(Matrix)

}  // namespace strake
