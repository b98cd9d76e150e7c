// Tests the assembly of matrices from a caller's arrays, and updates of their values.
#include "dist/toolbox/operations.hpp"
#include "tests/support/arrays.hpp"

namespace strake::test {
namespace {

struct Term {
  Count row;
  Count column;
  Exact value;
};

/// Splits each entry of the given rows into one to three exact terms, shuffled within the row.
std::vector<Term> terms_of(Random& random, const Reference& a, Count first, Count end) {
  std::vector<Term> terms;
  for (Count i = first; i < end; ++i) {
    const auto start = std::ssize(terms);
    for (const auto& [j, value] : a.rows[i]) {
      const std::vector<std::vector<long double>> kShares{{1}, {0.5, 0.5}, {2, -0.5, -0.5}};
      for (const long double share : kShares[random.below(3)]) {
        terms.push_back({i, j, share * value});
        std::swap(terms.back(), terms[start + random.below(std::ssize(terms) - start)]);
      }
    }
  }
  return terms;
}

template <class T>
void expect_holds(const Matrix<T>& matrix, const Reference& a) {
  const auto& inside = Access::state(matrix).matrix;
  const Rows<T> own(a, matrix.first_row(), matrix.first_row() + matrix.local_rows());
  const auto rows = rows_of(inside);
  EXPECT_EQ(rows.columns.to_host(), own.columns);
  EXPECT_EQ(download(rows.values), exact(own.values));
  EXPECT_TRUE(std::ranges::equal(rows.offsets.to_host(), own.offsets));
}

/// Holds terms in the arrays that a caller would pass.
template <class T, class I>
struct Given {
  Given(const std::vector<Term>& terms, int base) {
    for (const Term& term : terms) {
      rows.push_back(static_cast<I>(term.row + base));
      columns.push_back(static_cast<I>(term.column + base));
      values.push_back(rounded<T>(term.value));
    }
  }

  std::vector<I> rows;
  std::vector<I> columns;
  std::vector<T> values;
};

template <class T>
void expect_takes_new_values(Matrix<T>& matrix, const Reference& a, std::vector<T> values,
                             Memory memory) {
  expect_holds(matrix, a);
  for (T& value : values) value = rounded<T>(-2.0L * exact(value));
  matrix.set_values({Placed(values, memory).data(), values.size()}, memory);
  expect_holds(matrix, a.scaled(-2));
}

template <class T, class I>
void try_rows(Random& random, const Reference& a, int base, Memory memory) {
  const Partition split = random_partition(random, a.size());
  const Count first = split.first(comm().rank());
  const Count end = split.end(comm().rank());
  Random own(static_cast<unsigned>(first), false);
  const Given<T, I> given(terms_of(own, a, first, end), base);
  std::vector<I> offsets;
  for (Count i = first; i <= end; ++i) {
    offsets.push_back(
        static_cast<I>(base + std::ranges::lower_bound(given.rows, i + base) - given.rows.begin()));
  }
  Matrix<T> matrix(context(), CompressedRows<T>{end - first, a.cols, std::ssize(given.values),
                                                Placed(offsets, memory).data(),
                                                Placed(given.columns, memory).data(),
                                                Placed(given.values, memory).data(), base, memory});
  expect_takes_new_values(matrix, a, given.values, memory);
}

template <class T, class I>
void try_coordinates(Random& random, const Reference& a, int base, Memory memory) {
  const Partition split = random_partition(random, a.size());
  const Count givers = 1 + random.below(comm().size());
  std::vector<Term> mine;
  for (const Term& term : terms_of(random, a, 0, a.size())) {
    if (random.below(givers) == comm().rank()) mine.push_back(term);
  }
  std::ranges::reverse(mine);
  const Given<T, I> given(mine, base);
  Matrix<T> matrix(context(), Coordinates<T>{split.size(comm().rank()), a.cols, std::ssize(mine),
                                             Placed(given.rows, memory).data(),
                                             Placed(given.columns, memory).data(),
                                             Placed(given.values, memory).data(), base, memory});
  expect_takes_new_values(matrix, a, given.values, memory);
}

template <class T>
class KernelAssembly : public testing::Test {};
TYPED_TEST_SUITE(KernelAssembly, PublicScalars);

TYPED_TEST(KernelAssembly, AcceptsAnyEntryOrderIndexWidthBaseAndMemory) {
  Random random(1, kComplexScalar<TypeParam>);
  for (int trial = 0; trial < 8; ++trial) {
    const Count rows = trial == 0 ? 0 : 1 + random.below(90);
    const Reference a = random.sparse(rows, trial % 3 == 2 ? 1 + random.below(90) : rows, 7, 40);
    const int base = trial / 2 % 2;
    const Memory memory = trial < 4 ? Memory::host : Memory::device;
    (trial % 2 == 0 ? try_rows<TypeParam, Index> : try_rows<TypeParam, Count>)(random, a, base,
                                                                               memory);
    (trial % 2 == 0 ? try_coordinates<TypeParam, Index>
                    : try_coordinates<TypeParam, Count>)(random, a, base, memory);
  }
}

TEST(Assembly, KeepsItsValuesWhenNewOnesAreRefused) {
  const Reference a = laplace2d(6);
  auto matrix = distribute<double>(a);
  const Rows<double> own(a.scaled(3), matrix.first_row(), matrix.first_row() + matrix.local_rows());
  const auto refusal = [&](const auto& spoil) {
    std::vector<double> values = own.values;
    if (comm().rank() == 0) spoil(values);
    return shared_error_of([&] { matrix.set_values(values); });
  };
  EXPECT_CONTAINS(refusal([](auto& values) { values[4] = std::nan(""); }),
                  "invalid_input: nan: the entry in row 2, column 2");
  EXPECT_CONTAINS(refusal([](auto& values) { values.pop_back(); }), "values were given for");
  expect_holds(matrix, a);
  matrix.set_values(own.values);
  expect_holds(matrix, a.scaled(3));
}

TEST(Assembly, RefusesAnInvalidEntryWithItsRowAndColumn) {
  const auto refusal = [&](Index row, Index column, double value) {
    const bool gives = comm().rank() == comm().size() - 1;
    const std::array rows{1, row, row};
    const std::array columns{1, column, column};
    const std::array values{1.0, value, value};
    return shared_error_of([&] {
      return Matrix<double>(
          context(), Coordinates<double>{comm().rank() == 0 ? 5 : 0, 5, gives ? 3 : 0, rows.data(),
                                         columns.data(), values.data(), 1});
    });
  };
  EXPECT_EQ(refusal(5, 5, 1), "no error");
  EXPECT_CONTAINS(refusal(6, 2, 1), "row 6, column 2 lies outside");
  EXPECT_CONTAINS(refusal(0, 2, 1), "row 0, column 2 lies outside");
  EXPECT_CONTAINS(refusal(2, 6, 1), "row 2, column 6 lies outside");
  EXPECT_CONTAINS(refusal(3, 4, std::nan("")), "row 3, column 4 is NaN");
  EXPECT_CONTAINS(refusal(3, 4, 1e308), "row 3, column 4 is infinite");
}

TEST(Assembly, RefusesAHostPointerDeclaredAsDeviceMemory) {
  const std::array one{0};
  const std::array value{1.0};
  const std::string error = shared_error_of([&] {
    return Matrix<double>(
        context(), Coordinates<double>{1, comm().size(), comm().rank() == 0 ? 1 : 0, one.data(),
                                       one.data(), value.data(), 0, Memory::device});
  });
  EXPECT_CONTAINS(error, device().backend() == Backend::cuda
                             ? "rows is said to lie on the context's GPU, and does not"
                             : "no error");
}

}  // namespace
}  // namespace strake::test
