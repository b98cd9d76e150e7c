// The commands that inspect, convert and split matrices.
#include <algorithm>
#include <filesystem>
#include <map>

#include "commands.hpp"
#include "paths.hpp"

namespace strake::cli {
namespace {

/// Calls body(matrix) for the command's matrix, which is complex if `others_are_complex`.
template <class Body>
ExitStatus with_matrix(const Job& job, Input input, bool others_are_complex, Body body) {
  return with_scalar(
      job.options, input.is_complex() || others_are_complex,
      [&]<class T>(T /*zero*/) { return body(Matrix<T>(std::move(input), job.options)); });
}

template <class Body>
ExitStatus with_matrix(const Job& job, Body body) {
  return with_matrix(job, job.open_matrix(), false, body);
}

template <class T>
Matrix<T> after_step(const Matrix<T>& a, const Step& step) {
  static const std::map<std::string, Scaling> scalings{{"unit-row", Scaling::unit_row},
                                                       {"unit-col", Scaling::unit_col},
                                                       {"unit-row-col", Scaling::unit_row_col},
                                                       {"unit-diag", Scaling::unit_diag}};
  if (step.name == "via") return round_trip(a, step.value);
  if (step.name == "transpose") return transpose(a);
  if (step.name == "conjugate-transpose") return conjugate_transpose(a);
  if (step.name == "drop-zeros") return drop_zeros(a);
  if (step.name == "scale") return scale(a, scalings.at(step.value)).matrix;
  return triangle(a, step.name == "lower" ? Triangle::lower : Triangle::upper);
}

}  // namespace

ExitStatus run_info(const Job& job) {
  return with_matrix(job, [&](const auto& matrix) {
    if (job.arguments.output) write_spy(matrix, *job.arguments.output);
    const MatrixInfo info = matrix.info();
    const bool is_square = info.rows == info.cols;
    job.printer.info(info, is_square ? std::optional(find_structure(matrix)) : std::nullopt);
    return kDone;
  });
}

ExitStatus run_print(const Job& job) {
  return with_matrix(job, [&](const auto& matrix) {
    job.printer.entries(matrix.rows(), matrix.cols(), to_text(matrix));
    return kDone;
  });
}

ExitStatus run_check(const Job& job) {
  static const std::map<std::string, MatrixType> types{{"general", MatrixType::general},
                                                       {"symmetric", MatrixType::symmetric},
                                                       {"hermitian", MatrixType::hermitian},
                                                       {"triangular", MatrixType::triangular}};
  const Arguments::Check& asked = job.arguments.check;
  Input input = job.open_matrix();
  CheckOptions declared{input.declared_type(),
                        asked.uplo == "upper" ? Triangle::upper : Triangle::lower, asked.sorted};
  if (!asked.uplo.empty()) declared.type = MatrixType::triangular;
  if (!asked.type.empty()) declared.type = types.at(asked.type);
  const CheckResult result = check(std::move(input), declared, asked.format);
  job.printer.finding(result);
  return result.fault == Fault::ok ? kDone : kAnswerIsNo;
}

ExitStatus run_convert(const Job& job) {
  const Arguments::Convert& asked = job.arguments.convert;
  const std::string output = job.arguments.output.value_or("");
  Input input = job.open_matrix();
  std::string comments;  // A file that replaces its input keeps them.
  job.ranks.on_first([&] {
    if (is_same_file(job.arguments.matrix, output) && std::filesystem::exists(output))
      comments = read_comments(output);
  });
  std::vector<Input> uppers;
  for (const Step& step : asked.steps) {
    if (step.name == "merge-upper") uppers.push_back(job.open(step.value, Role::matrix));
  }
  const bool any_is_complex = std::any_of(uppers.begin(), uppers.end(),
                                          [](const Input& upper) { return upper.is_complex(); });
  return with_matrix(job, std::move(input), any_is_complex, [&]<class T>(Matrix<T> matrix) {
    auto upper = uppers.begin();
    for (const Step& step : asked.steps) {
      matrix = step.name == "merge-upper"
                   ? merge(matrix, Matrix<T>(std::move(*upper++), job.options))
                   : after_step(matrix, step);
    }
    matrix.write(output, asked.index_bits, comments);
    if (output != "/dev/stdout") job.printer.info(matrix.info());
    return kDone;
  });
}

ExitStatus run_diff(const Job& job) {
  Input first = job.open_matrix();
  Input second = job.open(job.arguments.diff.other, Role::matrix);
  return with_matrix(job, std::move(first), second.is_complex(),
                     [&]<class T>(const Matrix<T>& matrix) {
                       const double norm = diff(matrix, Matrix<T>(std::move(second), job.options));
                       job.printer.difference(norm);
                       return norm <= job.arguments.diff.tolerance ? kDone : kAnswerIsNo;
                     });
}

ExitStatus run_slice(const Job& job) {
  const std::vector<std::string> paths = slice_paths(job.arguments.output.value_or(""));
  return with_matrix(job, [&](const auto& matrix) {
    const auto parts = slice(matrix, job.arguments.slice.slices, job.arguments.slice.index);
    parts.padded.write(paths[0]);
    parts.local.write(paths[1]);
    parts.nonlocal.write(paths[2]);
    job.printer.slice(parts.start, parts.end, parts.halo, parts.halo_weight);
    return kDone;
  });
}

}  // namespace strake::cli
