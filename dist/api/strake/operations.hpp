/// @file
/// Operations on distributed matrices, which docs/formats.md defines. None changes its arguments.
#pragma once

#include <strake/check.hpp>
#include <strake/input.hpp>
#include <strake/matrix.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace strake {

template <class T>
Matrix<T> transpose(const Matrix<T>& a);
template <class T>
Matrix<T> conjugate_transpose(const Matrix<T>& a);
/// The triangle with its diagonal.
template <class T>
Matrix<T> triangle(const Matrix<T>& a, Triangle which);
/// The strict lower part of `lower`, and the upper triangle of `upper`.
template <class T>
Matrix<T> merge(const Matrix<T>& lower, const Matrix<T>& upper);
template <class T>
Matrix<T> drop_zeros(const Matrix<T>& a);
/// Converts each rank's part to the format, and back.
template <class T>
Matrix<T> round_trip(const Matrix<T>& a, std::string_view format);

/// ‖a − b‖ in the Frobenius norm.
template <class T>
double diff(const Matrix<T>& a, const Matrix<T>& b);

enum class Scaling { unit_row, unit_col, unit_row_col, unit_diag };

/// matrix = diag(row_factors)·a·diag(column_factors). Each rank gets the factors of its own rows,
/// and of the columns from first_column on.
template <class T>
struct Scaled {
  Matrix<T> matrix;
  std::vector<double> row_factors;
  std::vector<double> column_factors;
  std::int64_t first_column = 0;
};

template <class T>
Scaled<T> scale(const Matrix<T>& a, Scaling scaling);

/// The rows [start, end) of a square matrix. Every rank gets the whole halo.
template <class T>
struct MatrixSlice {
  std::int64_t start = 0;
  std::int64_t end = 0;
  Matrix<T> padded;
  Matrix<T> local;
  Matrix<T> nonlocal;
  std::vector<std::int64_t> halo;
  std::vector<double> halo_weight;
};

/// `index` counts from 0.
template <class T>
MatrixSlice<T> slice(const Matrix<T>& a, std::int64_t slices, std::int64_t index);

/// A small matrix as a grid, a large one by its corners.
template <class T>
std::string to_text(const Matrix<T>& a);

/// Draws the pattern in a PNG file.
template <class T>
void write_spy(const Matrix<T>& a, const std::string& path);

/// Finds the first fault in the entries as a file stores them, in the order of `format`.
CheckResult check(Input input, const CheckOptions& options = {}, std::string_view format = "csr");

}  // namespace strake
