// A linear system read from files, as the command line and the service both solve it.
#pragma once

#include <strake/strake.hpp>

#include <optional>
#include <utility>
#include <vector>

namespace strake::cli {

/// The opened files that describe a system.
struct SystemInputs {
  Input matrix;
  std::optional<Input> precond_matrix{};
  std::optional<Input> near_nullspace{};
  std::optional<Input> nullspace{};
  std::optional<Input> fields{};
  std::optional<Input> schur_matrix{};
  std::optional<Input> gradient{};
  std::optional<Input> coordinates{};

  /// The fields and the coordinates do not count, since they are real in any system.
  [[nodiscard]] bool has_complex_file() const {
    return matrix.is_complex() || holds_complex(precond_matrix) || holds_complex(near_nullspace) ||
           holds_complex(nullspace) || holds_complex(schur_matrix) || holds_complex(gradient);
  }
  static bool holds_complex(const std::optional<Input>& input) {
    return input && input->is_complex();
  }
};

/// The dimensions of A that b and x follow. A solve with Aᵀ or Aᴴ swaps them.
struct Orientation {
  Along b = Along::rows;
  Along x = Along::columns;
};

inline Orientation orientation_of(const Options& options) {
  return options.get("op") == "n" ? Orientation{} : Orientation{Along::columns, Along::rows};
}

template <class T>
class LoadedSystem {
 public:
  LoadedSystem(SystemInputs inputs, const Options& options)
      : reading_(options_for_reading(options, inputs.precond_matrix.has_value())),
        matrix_(read_matrix(std::move(inputs.matrix))) {
    if (inputs.precond_matrix) precond_matrix_ = read_matrix(std::move(*inputs.precond_matrix));
    if (inputs.near_nullspace)
      near_nullspace_ = Vectors<T>::read(matrix_, std::move(*inputs.near_nullspace));
    if (inputs.nullspace)
      nullspace_ = Vectors<T>::read(matrix_, std::move(*inputs.nullspace), Along::columns);
    if (inputs.fields) fields_ = read_fields(matrix_, std::move(*inputs.fields));
    if (inputs.schur_matrix) schur_matrix_ = read_matrix(std::move(*inputs.schur_matrix));
    if (inputs.gradient) gradient_ = read_matrix(std::move(*inputs.gradient));
    if (inputs.coordinates) coordinates_ = read_coordinates(std::move(*inputs.coordinates));
  }

  /// Local.
  Matrix<T>& matrix() { return matrix_; }
  [[nodiscard]] const Matrix<T>& matrix() const { return matrix_; }
  std::optional<Matrix<T>>& precond_matrix() { return precond_matrix_; }
  std::optional<Matrix<T>>& schur_matrix() { return schur_matrix_; }

  /// Partitions the rows by the same rule as those of the system's own matrices.
  [[nodiscard]] Matrix<T> read_matrix(Input input) const {
    return Matrix<T>(std::move(input), reading_);
  }

  /// Its set-up is left to its first call.
  [[nodiscard]] Solver<T> make_solver(const Options& options) const {
    const bool is_coupled = fields_ || schur_matrix_ || gradient_ || coordinates_;
    // This constructor takes the vectors where they are, and saves a copy through the host.
    if (near_nullspace_ && !precond_matrix_ && !nullspace_ && !is_coupled)
      return Solver<T>(matrix_, options, *near_nullspace_, DeferSetUp{});
    std::vector<T> near_null;
    std::vector<T> null;
    const LinearSystem<T> system{
        .matrix = &matrix_,
        .precond_matrix = precond_matrix_ ? &*precond_matrix_ : nullptr,
        .near_nullspace = host_view(near_nullspace_, matrix_.local_rows(), near_null),
        .nullspace = host_view(nullspace_, matrix_.local_cols(), null),
        .fields = fields_,
        .schur_matrix = schur_matrix_ ? &*schur_matrix_ : nullptr,
        .gradient = gradient_ ? &*gradient_ : nullptr,
        .coordinates = coordinates_ ? std::optional(coordinates_->view()) : std::nullopt};
    return Solver<T>(system, options, DeferSetUp{});
  }

 private:
  /// Two matrices must have one distribution, so their entries cannot decide it. A graph partition
  /// is still possible, since the solver makes it later.
  static Options options_for_reading(Options options, bool has_two_matrices) {
    if (!has_two_matrices) return options;
    if (options.get("partition") == "nnz") {
      throw Error(ErrorCode::invalid_argument,
                  "the partition nnz would split the matrix and the preconditioning matrix "
                  "differently; use rows");
    }
    options.set("partition", "rows");
    return options;
  }

  static std::optional<DenseView<const T>> host_view(const std::optional<Vectors<T>>& vectors,
                                                     std::int64_t rows, std::vector<T>& storage) {
    if (!vectors) return std::nullopt;
    storage = vectors->to_host();
    return DenseView<const T>{.data = storage.data(), .rows = rows, .columns = vectors->columns()};
  }

  Options reading_;
  Matrix<T> matrix_;
  std::optional<Matrix<T>> precond_matrix_;
  std::optional<Vectors<T>> near_nullspace_;
  std::optional<Vectors<T>> nullspace_;
  std::optional<std::vector<std::int32_t>> fields_;
  std::optional<Matrix<T>> schur_matrix_;
  std::optional<Matrix<T>> gradient_;
  std::optional<NodeCoordinates> coordinates_;
};

}  // namespace strake::cli
