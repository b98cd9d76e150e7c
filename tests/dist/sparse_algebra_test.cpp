// The sparse algebra on DistMatrix against naive references. The random values are short enough
// that their sums and products are exact, so the results must be equal.
#include <set>

#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/dist_product.hpp"
#include "dist/matrix/product.hpp"
#include "dist/matrix/subdomain.hpp"
#include "dist/matrix/submatrix.hpp"
#include "dist/matrix/sum.hpp"
#include "tests/support/dist_matrices.hpp"

namespace strake::test {
namespace {

constexpr int kTrials = 8;

/// A random matrix, both whole and distributed.
template <class T>
struct Operand {
  Operand(Random& random, const Partition& rows, const Partition& columns)
      : whole(random.sparse(rows.total(), columns.total(), 5, 1 + random.below(60))),
        matrix(dist_matrix<T>(whole, rows, columns)) {}

  void change_values(Random& random) {
    whole = with_random_values(random, whole);
    set_values(matrix, whole);
  }

  Reference whole;
  DistMatrix<T> matrix;
};

/// Of 0 to 59 indices.
Partition any_partition(Random& random) { return random_partition(random, random.below(60)); }

template <class T>
Operand<T> any_operand(Random& random) {
  const Partition rows = any_partition(random);
  return {random, rows, any_partition(random)};
}

Reference naive_sum(Exact alpha, const Reference& a, Exact beta, const Reference& b) {
  Reference sum(a.size(), a.cols);
  for (Count i = 0; i < a.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) sum.at(i, j) += alpha * value;
    for (const auto& [j, value] : b.rows[i]) sum.at(i, j) += beta * value;
  }
  return sum;
}

Reference naive_submatrix(const Reference& a, const std::vector<Count>& rows,
                          const std::vector<Count>& columns) {
  Reference part(std::ssize(rows), std::ssize(columns));
  for (Count i = 0; i < part.size(); ++i) {
    for (Count j = 0; j < part.cols; ++j) {
      if (a.rows[rows[i]].contains(columns[j])) part.at(i, j) = a.rows[rows[i]].at(columns[j]);
    }
  }
  return part;
}

/// About two thirds of the indices.
struct RandomSubset {
  RandomSubset(Random& random, const Partition& owners) : set(runtime(), marks(random, owners)) {}

  Buffer<Index> marks(Random& random, const Partition& owners) {
    std::vector<Index> own;
    for (Count index = 0; index < owners.total(); ++index) {
      const bool is_member = random.below(3) > 0;
      if (is_member) global.push_back(index);
      if (owners.owner(index) == comm().rank()) own.push_back(is_member ? 1 : 0);
    }
    own.push_back(0);
    return Buffer<Index>::from_host(device(), own);
  }

  std::vector<Count> global;
  IndexSet set;
};

template <class T>
class SparseAlgebra : public testing::Test {
 protected:
  Random random_{1, kIsComplex<T>};
};
TYPED_TEST_SUITE(SparseAlgebra, NativeScalars);

TYPED_TEST(SparseAlgebra, AdjointEqualsTheNaiveOne) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto a = any_operand<TypeParam>(this->random_);
    EXPECT_EQ(gathered(AdjointMatrix<TypeParam>(a.matrix).matrix()), naive_adjoint(a.whole));
  }
}

TYPED_TEST(SparseAlgebra, AdjointFollowsNewValues) {
  auto a = any_operand<TypeParam>(this->random_);
  AdjointMatrix<TypeParam> adjoint(a.matrix);
  a.change_values(this->random_);
  adjoint.update();
  EXPECT_EQ(gathered(adjoint.matrix()), naive_adjoint(a.whole));
}

TYPED_TEST(SparseAlgebra, ProductEqualsTheNaiveOne) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto a = any_operand<TypeParam>(this->random_);
    const Operand<TypeParam> b(this->random_, a.matrix.columns, any_partition(this->random_));
    EXPECT_EQ(gathered(ProductMatrix<TypeParam>(a.matrix, b.matrix).matrix()),
              naive_product(a.whole, b.whole));
  }
}

TYPED_TEST(SparseAlgebra, ProductFollowsNewValues) {
  auto a = any_operand<TypeParam>(this->random_);
  Operand<TypeParam> b(this->random_, a.matrix.columns, any_partition(this->random_));
  ProductMatrix<TypeParam> product(a.matrix, b.matrix);
  a.change_values(this->random_);
  b.change_values(this->random_);
  product.update();
  EXPECT_EQ(gathered(product.matrix()), naive_product(a.whole, b.whole));
}

TYPED_TEST(SparseAlgebra, SumEqualsTheNaiveOne) {
  using W = Wide<TypeParam>;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto a = any_operand<TypeParam>(this->random_);
    const Operand<TypeParam> b(this->random_, a.matrix.rows, a.matrix.columns);
    const Exact alpha = this->random_.value();
    EXPECT_EQ(gathered(SumMatrix<TypeParam>(rounded<W>(alpha), a.matrix, W(-2), b.matrix).matrix()),
              naive_sum(alpha, a.whole, -2, b.whole));
  }
}

TYPED_TEST(SparseAlgebra, SumFollowsNewValuesAndFactors) {
  using W = Wide<TypeParam>;
  auto a = any_operand<TypeParam>(this->random_);
  Operand<TypeParam> b(this->random_, a.matrix.rows, a.matrix.columns);
  SumMatrix<TypeParam> sum(W(1), a.matrix, W(1), b.matrix);
  a.change_values(this->random_);
  b.change_values(this->random_);
  sum.update(W(3), W(0.5));
  EXPECT_EQ(gathered(sum.matrix()), naive_sum(3, a.whole, 0.5, b.whole));
}

TYPED_TEST(SparseAlgebra, SubmatrixEqualsTheNaiveOne) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto a = any_operand<TypeParam>(this->random_);
    const RandomSubset rows(this->random_, a.matrix.rows);
    const RandomSubset columns(this->random_, a.matrix.columns);
    EXPECT_EQ(gathered(Submatrix<TypeParam>(a.matrix, rows.set, columns.set).matrix()),
              naive_submatrix(a.whole, rows.global, columns.global));
  }
}

TYPED_TEST(SparseAlgebra, SubmatrixFollowsNewValues) {
  auto a = any_operand<TypeParam>(this->random_);
  const RandomSubset rows(this->random_, a.matrix.rows);
  const RandomSubset columns(this->random_, a.matrix.columns);
  Submatrix<TypeParam> part(a.matrix, rows.set, columns.set);
  a.change_values(this->random_);
  part.update();
  EXPECT_EQ(gathered(part.matrix()), naive_submatrix(a.whole, rows.global, columns.global));
}

/// This rank's rows and those within `overlap` steps of them, in ascending order.
std::vector<Count> naive_subdomain(const Reference& a, const Partition& owners, int overlap) {
  std::set<Count> rows;
  for (Count i = owners.first(comm().rank()); i < owners.end(comm().rank()); ++i) rows.insert(i);
  for (int layer = 0; layer < overlap; ++layer) {
    for (const Count i : std::set(rows)) {
      for (const auto& entry : a.rows[i]) rows.insert(entry.first);
    }
  }
  return {rows.begin(), rows.end()};
}

template <class T>
Reference reference_from_csr(const CsrView<T>& square) {
  const HostCsr<T> host(device(), square);
  Reference a(host.rows(), host.rows());
  for (Index i = 0; i < host.rows(); ++i) {
    EXPECT_TRUE(std::ranges::is_sorted(host.row(i)));
    host.each_entry(i, [&](Index j, T value) { a.at(i, j) = exact(value); });
  }
  return a;
}

TYPED_TEST(SparseAlgebra, SubdomainEqualsTheNaiveOneAtEveryOverlap) {
  for (const int overlap : {0, 1, 1, 2, 2, 3, 100}) {
    const Partition owners = any_partition(this->random_);
    const Operand<TypeParam> a(this->random_, owners, owners);
    const std::vector<Count> rows = naive_subdomain(a.whole, owners, overlap);
    EXPECT_EQ(reference_from_csr(Subdomain<TypeParam>(a.matrix, overlap).matrix()),
              naive_submatrix(a.whole, rows, rows))
        << overlap;
  }
}

TYPED_TEST(SparseAlgebra, SubdomainFollowsNewValuesInPlace) {
  const Partition owners = Partition::even(50, comm().size());
  Operand<TypeParam> a(this->random_, owners, owners);
  Subdomain<TypeParam> subdomain(a.matrix, 2);
  const CsrView<TypeParam> earlier_view = subdomain.matrix();
  a.change_values(this->random_);
  subdomain.update();
  const std::vector<Count> rows = naive_subdomain(a.whole, owners, 2);
  EXPECT_EQ(reference_from_csr(earlier_view), naive_submatrix(a.whole, rows, rows));
}

TEST(Subdomain, KnowsTheGlobalNumbersOfItsRows) {
  const Reference a = laplace2d(9);
  const Partition owners = Partition::even(a.size(), comm().size());
  const DistMatrix<double> matrix = dist_matrix<double>(a, owners, owners);
  const Subdomain<double> subdomain(matrix, 2);
  std::vector<Count> rows(subdomain.extent().size());
  for (Index row = 0; row < std::ssize(rows); ++row) rows[row] = subdomain.global_row(row);
  EXPECT_EQ(rows, naive_subdomain(a, owners, 2));
}

TEST(AdjointMatrix, SwapsThePartitions) {
  Random random(2, false);
  const auto a = any_operand<double>(random);
  const AdjointMatrix<double> adjoint(a.matrix);
  EXPECT_TRUE(adjoint.matrix().rows == a.matrix.columns);
  EXPECT_TRUE(adjoint.matrix().columns == a.matrix.rows);
}

TEST(AdjointMatrix, CountsARevisionForEachUpdate) {
  Random random(3, false);
  const auto a = any_operand<double>(random);
  AdjointMatrix<double> adjoint(a.matrix);
  const Count before = adjoint.matrix().revision;
  adjoint.update();
  EXPECT_EQ(adjoint.matrix().revision, before + 1);
}

TEST(AdjointMatrix, KeepsTheRemaindersOfSinglePrecision) {
  Random random(4, true);
  const Reference a = random.sparse(40, 30, 5, 40).scaled(1 + 0x1p-30L);
  const Partition rows = random_partition(random, 40);
  const auto matrix = dist_matrix<Complex<float>>(a, rows, random_partition(random, 30));
  EXPECT_EQ(gathered(AdjointMatrix<Complex<float>>(matrix).matrix()), naive_adjoint(a));
}

TEST(AdjointMatrix, CanBeMultipliedAcrossRanks) {
  Random random(5, false);
  const Operand<double> a(random, Partition::even(50, comm().size()), random_partition(random, 40));
  const AdjointMatrix<double> adjoint(a.matrix);
  const Column x = random.column(50);
  Buffer<double> y(device(), adjoint.matrix().local_rows());
  DistProduct<double> product(adjoint.matrix(), StorageChoice::automatic);
  product.apply({upload<double>(own_part(x, a.matrix.rows)).data()}, {y.data()});
  EXPECT_EQ(gather(download(y)), naive_adjoint(a.whole).times(x));
}

Operand<double> evenly(Random& random, Count rows, Count columns) {
  return {random, Partition::even(rows, comm().size()), Partition::even(columns, comm().size())};
}

TEST(ProductMatrix, RefusesFactorsThatDoNotConform) {
  Random random(6, false);
  const Operand<double> a = evenly(random, 5, 6);
  EXPECT_CONTAINS(shared_error_of([&] { return ProductMatrix<double>(a.matrix, a.matrix); }),
                  "partitioned as the columns of the first");
}

TEST(SumMatrix, RefusesTermsOfDifferentShapes) {
  Random random(7, false);
  const Operand<double> a = evenly(random, 5, 6);
  const Operand<double> b = evenly(random, 5, 7);
  EXPECT_CONTAINS(shared_error_of([&] { return SumMatrix<double>(1, a.matrix, 1, b.matrix); }),
                  "the same context, shape and partition");
}

}  // namespace
}  // namespace strake::test
