// The commands that solve with a triangle, and invert one.
#include <map>

#include "inputs.hpp"

namespace strake::cli {
namespace {

TriangularOptions triangle_of(const Arguments::Triangular& asked) {
  static const std::map<std::string, Operation> operations{
      {"n", Operation::none}, {"t", Operation::transpose}, {"c", Operation::conjugate_transpose}};
  return {asked.uplo == "upper" ? Triangle::upper : Triangle::lower,
          asked.unit_diagonal ? Diagonal::unit : Diagonal::stored, operations.at(asked.operation),
          asked.level_analysis};
}

Inputs open_with_any_values(const Job& job) {
  Inputs inputs = open_inputs(job);
  inputs.system.matrix.keep_non_finite();
  if (inputs.rhs) inputs.rhs->keep_non_finite();
  return inputs;
}

template <class T>
T scalar_as(std::complex<double> value) {
  T rounded{};
  if constexpr (std::is_floating_point_v<T>) {
    rounded = static_cast<T>(value.real());
  } else {
    rounded = T(value);
  }
  if (!std::isfinite(std::real(rounded)) || !std::isfinite(std::imag(rounded)))
    throw Error(ErrorCode::invalid_argument, "--alpha is too large for this precision");
  return rounded;
}

ExitStatus conclude(const Job& job, const Pivot& pivot) {
  if (pivot.is_zero() || job.arguments.output != "/dev/stdout") job.printer.pivot(pivot);
  return pivot.is_zero() ? kAnswerIsNo : kDone;
}

}  // namespace

ExitStatus run_trsm(const Job& job) {
  const Arguments::Triangular& asked = job.arguments.triangular;
  const std::string output = job.arguments.output.value_or("");
  Inputs inputs = open_with_any_values(job);
  return with_scalar(job.options, inputs.is_complex() || asked.alpha.imag() != 0,
                     [&]<class T>(T /*zero*/) {
                       const T alpha = scalar_as<T>(asked.alpha);
                       const Matrix<T> matrix(std::move(inputs.system.matrix), job.options);
                       TriangularSolver<T> solver(matrix, triangle_of(asked));
                       Vectors<T> x = inputs.rhs ? Vectors<T>::read(matrix, std::move(*inputs.rhs))
                                                 : generated_rhs(matrix, job.arguments.solve.rhs);
                       x.check_writable(output);
                       const Pivot pivot = solver.solve(alpha, x, x);
                       if (!pivot.is_zero()) x.write(output);
                       return conclude(job, pivot);
                     });
}

ExitStatus run_trtri(const Job& job) {
  const TriangularOptions asked = triangle_of(job.arguments.triangular);
  const std::string output = job.arguments.output.value_or("");
  Inputs inputs = open_with_any_values(job);
  return with_scalar(job.options, inputs.is_complex(), [&]<class T>(T /*zero*/) {
    const Matrix<T> matrix(std::move(inputs.system.matrix), job.options);
    Vectors<T>::zeros(matrix).check_writable(output);
    const TriangleInverse<T> inverse = invert_triangle(matrix, asked.triangle, asked.diagonal);
    if (inverse.columns) inverse.columns->write(output);
    return conclude(job, inverse.pivot);
  });
}

}  // namespace strake::cli
