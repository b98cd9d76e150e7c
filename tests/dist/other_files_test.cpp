// Tests hand-written PETSc and Harwell-Boeing files, and the check of files as they are stored.
#include "tests/support/local.hpp"

namespace strake::test {
namespace {

template <class V>
std::string big_endian(std::initializer_list<V> numbers) {
  std::string bytes;
  for (const V number : numbers) {
    const auto own = std::bit_cast<std::array<char, sizeof(V)>>(number);
    bytes.append(own.rbegin(), own.rend());
  }
  return bytes;
}

/// Returns the PETSc file of [[1, 0, 2], [0, 3, 0]] without its values.
template <class I>
std::string petsc_pattern(I second_length = 1, I last_column = 1) {
  return big_endian<I>({1211216, 2, 3, 3, 2, second_length, 0, 2, last_column});
}

std::string petsc_values() { return big_endian<double>({1, 2, 3}); }

/// Returns a Harwell-Boeing file with wrong line counts, touching fields and a Fortran exponent.
std::string boeing(const std::string& type, const std::string& pointers = " 1 3 4") {
  return fmt::format(
      "{:80}\n{:14}{:14}{:14}{:14}\n{:14}{:14}{:14}{:14}{:14}\n{:16}{:16}{:20}\n{}\n122\n "
      "1.000D+00-2.500D-01\n 3.000E+00\n",
      "A title", 9, 9, 9, 9, type, 2, 2, 3, 0, "(3I2)", "(3I1)", "(1P,2D10.3)", pointers);
}

Reference read(const std::string& bytes, const char* scalar = "auto") {
  return reference_of(Matrix<std::complex<double>>(
      Input(context(), write_file("other", bytes), Options().set("scalar", scalar))));
}

std::string warnings_about(const std::string& bytes, const char* name = "other",
                           const char* scalar = "auto") {
  std::string warnings;
  const Matrix<std::complex<double>> matrix(
      Input(context(), write_file(name, bytes), Options().set("scalar", scalar),
            [&](const std::string& warning) { warnings += warning; }));
  return warnings;
}

std::string refusal(const std::string& bytes) {
  return shared_error_of([&] { return read(bytes); });
}

TEST(PetscFiles, AreReadWithEveryIndexAndScalarWidth) {
  Reference a = from_dense({{1, 0, 2}, {0, 3, 0}});
  EXPECT_EQ(read(petsc_pattern<Index>() + petsc_values()), a);
  EXPECT_EQ(read(petsc_pattern<Count>() + petsc_values()), a);
  EXPECT_EQ(read(petsc_pattern<Index>() + big_endian<float>({1, 2, 3})), a);
  a.at(1, 1) = {3, -4};
  EXPECT_EQ(read(petsc_pattern<Count>() + big_endian<double>({1, 0, 2, 0, 3, -4})), a);
}

TEST(PetscFiles, MayHaveUnsortedRowsAndDuplicates) {
  const auto with_columns = [](Index first, Index second) {
    return big_endian<Index>({1211216, 2, 3, 3, 1, 2, 0, first, second}) + petsc_values();
  };
  EXPECT_EQ(read(with_columns(2, 1)), from_dense({{1, 0, 0}, {0, 3, 2}}));
  EXPECT_EQ(read(with_columns(1, 1)), from_dense({{1, 0, 0}, {0, 5, 0}}));
}

TEST(PetscFiles, AreDetectedAsComplexSinglesFromTheirValues) {
  const std::string singles = big_endian<float>({1.5, 0.25, -7, 3, 10, -5});
  Reference a = from_dense({{1, 0, 1}, {0, 1, 0}});
  a.at(0, 0) = {1.5, 0.25};
  a.at(0, 2) = {-7, 3};
  a.at(1, 1) = {10, -5};
  EXPECT_EQ(read(petsc_pattern<Index>() + singles), a);
  EXPECT_EQ(read(petsc_pattern<Count>() + singles), a);
  EXPECT_CONTAINS(warnings_about(petsc_pattern<Index>() + singles, "other.gz", "real"),
                  "is read as real, as --scalar asks, but its values look complex");
}

TEST(PetscFiles, TakeTheScalarTypeOfAnAmbiguousVectorFromTheMatrixOrTheOption) {
  const std::string singles = big_endian<float>({1.5, 0.25, -7, 3, 10, -5});
  Reference a = from_dense({{1, 0, 1}, {0, 1, 0}});
  a.at(0, 0) = {1.5, 0.25};
  a.at(0, 2) = {-7, 3};
  a.at(1, 1) = {10, -5};
  // These bytes are plausible both as real doubles and as complex singles.
  const std::string ones = big_endian<Index>({1211214, 2}) + big_endian<float>({1, 0, 1, 0});
  const auto matrix = distribute<std::complex<double>>(a);
  const auto vector_in = [&](const std::string& bytes, const char* scalar) {
    return gather(Vectors<std::complex<double>>::read(
        matrix, Input(context(), write_file("vector", bytes), Options().set("scalar", scalar))));
  };
  EXPECT_EQ(vector_in(petsc_pattern<Index>() + singles + ones, "auto"), Column({1, 1}));
  EXPECT_CONTAINS(shared_error_of([&] { return vector_in(ones, "auto"); }), "--scalar complex");
  EXPECT_EQ(vector_in(ones, "complex"), Column({1, 1}));
  // For a real matrix, the same bytes are read as doubles.
  EXPECT_EQ(gather(Vectors<double>::read(distribute<double>(a),
                                         Input(context(), write_file("vector", ones)))),
            Column(2, 1.0 / 128));
}

TEST(PetscFiles, NeedTheScalarOptionWhenTheValuesAreAmbiguous) {
  const std::string bytes = petsc_pattern<Index>() + big_endian<float>({4, 0, -1, 0, 4, 0});
  EXPECT_CONTAINS(refusal(bytes), "say which with --scalar real or --scalar complex");
  EXPECT_EQ(read(bytes, "complex"), from_dense({{4, 0, -1}, {0, 4, 0}}));
  EXPECT_EQ(read(bytes, "real"), from_dense({{512, 0, -1.0 / 128}, {0, 512, 0}}));
  EXPECT_EQ(warnings_about(bytes, "other", "complex"), "");
}

TEST(PetscFiles, OfSinglesWithAVectorAreNotTakenForDoubles) {
  const std::string bytes = big_endian<Index>({1211216, 1, 3, 3, 3, 0, 1, 2}) +
                            big_endian<float>({1, 2, 3}) + big_endian<Index>({1211214, 1}) +
                            big_endian<float>({4});
  EXPECT_EQ(read(bytes), from_dense({{1, 2, 3}}));
}

TEST(PetscFiles, GiveNoVectorsFromASparseMatrix) {
  const auto matrix = distribute<double>(tridiagonal(3, 0, 1, 0));
  const auto read_as_vectors = [&](const Reference& a) {
    const std::string path = scratch_path("rhs.petsc");
    distribute<double>(a).write(path);
    return Vectors<double>::read(matrix, Input(context(), path));
  };
  for (const Reference& a : {tridiagonal(3, 1, 2, 1), from_dense({{1, 0}, {2, 3}, {4, 5}}),
                             from_dense({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}})}) {
    EXPECT_CONTAINS(shared_error_of([&] { return read_as_vectors(a); }), "no vector follows it");
  }
  EXPECT_EQ(gather(read_as_vectors(from_dense({{1, 2}, {3, 4}, {5, 6}})), 1), Column({2, 4, 6}));
}

TEST(PetscFiles, AreRefusedWithTheRowOfANan) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for (const std::string& values :
       {big_endian<double>({1, 2, kNan}), big_endian<float>({1, 2, -kInfinity}),
        big_endian<double>({1, 0, 2, 0, 3, kNan})}) {
    EXPECT_CONTAINS(refusal(petsc_pattern<Index>() + values), "row 2, column 2 is NaN");
  }
  const std::string singles = petsc_pattern<Index>() + big_endian<float>({1, 1, 2, 1, 3, kNan});
  EXPECT_CONTAINS(shared_error_of([&] { return read(singles, "complex"); }), "row 2, column 2");
  const auto matrix = distribute<double>(tridiagonal(2, 0, 1, 0));
  const std::string vector =
      write_file("vector", big_endian<Index>({1211214, 2}) + big_endian<double>({5, HUGE_VAL}));
  EXPECT_CONTAINS(
      shared_error_of([&] { return Vectors<double>::read(matrix, Input(context(), vector)); }),
      "row 2, column 1 is NaN");
}

TEST(PetscFiles, AreWrittenWithTheExpectedBytes) {
  const auto matrix = distribute<double>(from_dense({{1, 0, 2}, {0, 3, 0}}));
  const std::string path = scratch_path("a.petsc");
  matrix.write(path, 64);
  EXPECT_EQ(contents_of(path), petsc_pattern<Count>() + petsc_values());
  matrix.write(path);
  EXPECT_EQ(contents_of(path), petsc_pattern<Index>() + petsc_values());
}

TEST(PetscFiles, GiveTheVectorAloneOrAfterTheMatrix) {
  const std::string vector = big_endian<Index>({1211214, 2}) + big_endian<double>({5, 6});
  const std::string both = write_file("system", petsc_pattern<Index>() + petsc_values() + vector);
  const Matrix<double> matrix(Input(context(), both));
  for (const std::string& path : {both, write_file("vector", vector)}) {
    EXPECT_EQ(gather(Vectors<double>::read(matrix, Input(context(), path))), Column({5, 6}));
  }
}

TEST(PetscFiles, AreRefusedWithTheCause) {
  EXPECT_CONTAINS(refusal(petsc_pattern<Index>() + petsc_values().substr(1)), "cut short");
  EXPECT_CONTAINS(refusal(petsc_pattern<Index>(2) + petsc_values()), "row 2 has the length 2");
  EXPECT_CONTAINS(refusal(petsc_pattern<Index>(1, 3) + petsc_values()),
                  "in row 2, the column index 3");
}

TEST(BoeingFiles, AreReadByTheirSizesAndFortranFormats) {
  EXPECT_EQ(read(boeing("RUA")), from_dense({{1, 0}, {-0.25, 3}}));
  EXPECT_EQ(read(boeing("rsa")), from_dense({{1, -0.25}, {-0.25, 3}}));
}

TEST(BoeingFiles, AreRefusedWithDecreasingColumnPointers) {
  EXPECT_CONTAINS(refusal(boeing("RUA", " 1 3 2")), "invalid_input");
}

std::string verdict(const std::string& bytes, const CheckOptions& options = {},
                    const std::string& format = "csr") {
  const CheckResult result = check(Input(context(), write_file("checked", bytes)), options, format);
  return fmt::format("{} {} {}", to_string(result.fault), result.row + 1, result.column + 1);
}

std::string market(const std::string& entries) {
  return fmt::format("%%MatrixMarket matrix coordinate real general\n4 4 {}\n{}",
                     std::count(entries.begin(), entries.end(), '\n'), entries);
}

TEST(TextFiles, WarnOfALastNumberThatMayBeCutShort) {
  const auto cut = [](const std::string& text) { return text.substr(0, text.size() - 2); };
  const std::string whole = market("1 1 1\n2 2 1\n3 3 1\n4 4 1.00000000000000000000000000025\n");
  for (const char* name : {"a.mtx", "a.mtx.gz"}) {
    EXPECT_CONTAINS(warnings_about(cut(whole), name), "line 6: the file ends without a newline");
    EXPECT_EQ(warnings_about(whole, name), "");
  }
  EXPECT_CONTAINS(warnings_about(cut(boeing("RUA"))), "line 8: the file ends without a newline");
  EXPECT_EQ(warnings_about(boeing("RUA")), "");
}

TEST(FileCheck, FindsTheFirstFaultInTheFormatsOrder) {
  const std::string three = market("4 2 nan\n1 4 inf\n2 1 1\n2 1 1\n");
  EXPECT_EQ(verdict(three), "inf 1 4");
  EXPECT_EQ(verdict(three, {}, "csc"), "duplicate_entry 2 1");
  EXPECT_EQ(verdict(three, {}, "coo"), "nan 4 2");
  EXPECT_EQ(verdict(market("1 1 1\n5 1 1\n")), "invalid_index 5 1");
  EXPECT_EQ(verdict(market("1 1 1\n2 0 1\n")), "invalid_index 2 0");
  EXPECT_EQ(verdict(market("3 1 1\n2 4 1\n"), {MatrixType::symmetric}), "invalid_fill 2 4");
  EXPECT_EQ(verdict(petsc_pattern<Index>(-1) + petsc_values()), "invalid_offset 2 0");
  EXPECT_EQ(verdict(petsc_pattern<Count>(1, std::numeric_limits<Count>::max()) + petsc_values()),
            "invalid_index 2 9223372036854775807");
  EXPECT_EQ(verdict(boeing("RUA", " 1 3 2")), "invalid_offset 0 2");
}

TEST(FileCheck, ChecksSortingOnlyWhenDeclared) {
  const std::string by_column = market("1 1 1\n4 1 1\n1 2 1\n3 4 1\n3 3 1\n");
  EXPECT_EQ(verdict(by_column), "ok 0 0");
  EXPECT_EQ(verdict(by_column, {.sorted = true}), "invalid_sorting 3 3");
  EXPECT_EQ(verdict(by_column, {.sorted = true}, "csc"), "ok 0 0");
  EXPECT_EQ(verdict(by_column, {.sorted = true}, "coo"), "invalid_sorting 1 2");
}

TEST(FileCheck, AcceptsAGeneratedMatrix) {
  EXPECT_EQ(check(Input(context(), "poisson7:4"), {.sorted = true}).fault, Fault::ok);
  EXPECT_EQ(check(Input(context(), "laplace2d:4"), {MatrixType::triangular}, "csc").message,
            "the entry in row 1, column 2 lies outside the declared triangle");
}

}  // namespace
}  // namespace strake::test
