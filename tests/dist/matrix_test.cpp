#include "dist/matrix/dist_product.hpp"
#include "dist/runtime/transports.hpp"
#include "kernels/primitives.hpp"
#include "tests/support/convert.hpp"

namespace strake::test {
namespace {

template <class T>
class DistributedMatrix : public testing::Test {};
TYPED_TEST_SUITE(DistributedMatrix, PublicScalars);

TYPED_TEST(DistributedMatrix, MultipliesOnAnyShapeAndSplit) {
  using N = Native<TypeParam>;
  Random random(1, kIsComplex<N>);
  for (int trial = 0; trial < 12; ++trial) {
    const Count rows = random.below(150);
    const Count cols = trial % 2 == 0 ? rows : random.below(150);
    const Reference a = random.sparse(rows, cols, 8, 1 + random.below(150));
    const auto matrix = distribute<TypeParam>(a, random_partition(random, rows));
    const DistMatrix<N>& inside = Access::state(matrix).matrix;
    DistProduct<N> product(inside, trial % 3 == 0 ? StorageChoice::csr : StorageChoice::packed);

    const std::array<Column, 2> x{random.column(cols), random.column(cols)};
    const Count width = inside.local_columns();
    const Count height = inside.local_rows();
    Column both = part_of(x[0], inside.first_column(), width);
    for (const Exact value : part_of(x[1], inside.first_column(), width)) both.push_back(value);
    Buffer<N> y(device(), 2 * height);
    product.reserve(2);
    comm().check_errors();
    product.apply({upload<N>(both).data(), 2, width}, {y.data(), 2, height});
    for (Count j = 0; j < 2; ++j) {
      EXPECT_LE(relative_error(gather(part_of(download(y), j * height, height)), a.times(x[j])),
                4 * kEpsilon<N>)
          << "trial " << trial;
    }
  }
}

TYPED_TEST(DistributedMatrix, ReportsItsShapeNormAndZeroDiagonals) {
  Random random(2, kComplexScalar<TypeParam>);
  for (const auto& [rows, cols] : {std::pair(50, 50), std::pair(20, 70), std::pair(70, 20)}) {
    Reference a = random.sparse(rows, cols, 5, 2);
    a.at(3, 3) = 0;
    Count zeros = 0;
    for (Count i = 0; i < std::min(rows, cols); ++i) {
      zeros += !a.rows[i].contains(i) || a.at(i, i) == Exact(0) ? 1 : 0;
    }
    const MatrixInfo info = distribute<TypeParam>(a, random_partition(random, rows)).info();
    EXPECT_EQ(std::tuple(info.rows, info.cols, info.nnz, info.zero_diagonals),
              std::tuple(rows, cols, a.entries(), zeros));
    EXPECT_DOUBLE_EQ(info.frobenius_norm, static_cast<double>(a.frobenius_norm()));
    EXPECT_FALSE(info.symmetric || info.hermitian);
  }
}

/// Whether a Laplacian with these two entries added is symmetric, and whether it is Hermitian.
std::pair<bool, bool> symmetry_with(Exact upper, std::optional<Exact> lower) {
  Reference a = laplace2d(5);
  a.at(1, 23) = upper;
  if (lower) a.at(23, 1) = *lower;
  const MatrixInfo info = distribute<std::complex<double>>(a).info();
  return {info.symmetric, info.hermitian};
}

TEST(Symmetry, IgnoresStoredZeros) { EXPECT_EQ(symmetry_with(0, {}), std::pair(true, true)); }

TEST(Symmetry, TellsSymmetricFromHermitian) {
  EXPECT_EQ(symmetry_with(Exact(1, 2), Exact(1, 2)), std::pair(true, false));
  EXPECT_EQ(symmetry_with(Exact(1, 2), Exact(1, -2)), std::pair(false, true));
}

TEST(Symmetry, IsLostByOneUnitInTheLastPlace) {
  EXPECT_EQ(symmetry_with(Exact(1, 2), Exact(std::nextafter(1.0, 2.0), -2)),
            std::pair(false, false));
}

TEST(CallerRows, MayBeUnsortedWithDuplicates) {
  Random random(3, false);
  const Reference a = random.dominant(40, false);
  const Partition rows = Partition::even(40, comm().size());
  Rows<double> own(a, 0, 0);
  for (Count i = rows.first(comm().rank()); i < rows.end(comm().rank()); ++i) {
    for (const double share : {0.25, 0.75}) {
      for (auto entry = a.rows[i].rbegin(); entry != a.rows[i].rend(); ++entry) {
        own.columns.push_back(entry->first);
        own.values.push_back(share * rounded<double>(entry->second));
      }
    }
    own.offsets.push_back(std::ssize(own.columns));
  }
  const Matrix<double> matrix(context(), 40, own.offsets, own.columns, own.values);
  EXPECT_EQ(matrix.info().nnz, a.entries());
  EXPECT_EQ(gather(Vectors<double>::row_sums(matrix)), a.row_sums());
}

TEST(Splitting, HandlesGlobalColumnsPast32Bits) {
  constexpr Count kFirst = Count{5} << 32U;
  const auto split = split_rows(
      device(),
      assemble_rows(device(),
                    EntryPieces<double>{
                        {{kFirst, kFirst + 1, 1}, {kFirst, 7, 2}, {kFirst + 2, 2 * kFirst, 3}}},
                    kFirst, 3),
      kFirst, kFirst + 3);
  EXPECT_EQ(split.local.offsets.to_host(), (std::vector<Index>{0, 1, 1, 1}));
  EXPECT_EQ(split.local.columns.to_host(), std::vector<Index>{1});
  EXPECT_EQ(split.halo.row_ids.to_host(), (std::vector<Index>{0, 2}));
  EXPECT_EQ(split.halo.values.to_host(), (std::vector<double>{2, 3}));
  EXPECT_EQ(split.halo_columns.to_host(), (std::vector<Count>{7, 2 * kFirst}));
}

TEST(MpiTransport, PassesARingInEveryStagingThatTheDeviceAllows) {
  const int rank = comm().rank();
  const int ranks = comm().size();
  const int previous = (rank + ranks - 1) % ranks;
  std::vector<Staging> stagings{Placement::pinned};
  if (mpi_takes_device_pointers()) stagings.emplace_back(Placement::exported);
  if (device().backend() == Backend::cpu) stagings = {{}, Placement::pinned, Placement::exported};
  for (const Staging& staging : stagings) {
    const auto transport = open_mpi_transport(comm(), device(), staging);
    Buffer<double> outgoing = upload<double>({1, Exact(rank)});
    Buffer<double> incoming(device(), 2);
    const auto exchange = transport->connect({{{(rank + 1) % ranks, 0, 2}}, {{previous, 0, 2}}},
                                             sizeof(double), outgoing.data(), incoming.data());
    exchange->start();
    exchange->finish();
    transport->sum(incoming.data(), 1);
    EXPECT_EQ(download(incoming), Column({Exact(ranks), Exact(previous)}));
  }
}

TEST(Partitions, NnzEvensOutWhatRowsCannot) {
  std::string text = "%%MatrixMarket matrix coordinate real general\n400 400 2300\n";
  Reference a(400, 400);
  for (int i = 0; i < 400; ++i) {
    for (int k = 0; k < (i < 100 ? 20 : 1); ++k) {
      a.at(i, (i + 7 * k) % 400) = i + k;
      text += fmt::format("{} {} {}\n", i + 1, (i + 7 * k) % 400 + 1, i + k);
    }
  }
  const std::string path = write_file("uneven.mtx", text);
  for (const std::string partition : {"rows", "nnz", "auto"}) {
    const Matrix<double> matrix(Input(context(), path), Options().set("partition", partition));
    EXPECT_EQ(gather(Vectors<double>::row_sums(matrix)), a.row_sums());
    const auto& inside = Access::state(matrix).matrix;
    if (partition == "rows") {
      EXPECT_EQ(inside.rows, Partition::even(400, comm().size()));
    } else {
      const Count own = inside.split.entries();
      EXPECT_LE(std::abs(own - 2300 / comm().size()), 20) << partition;
    }
  }
}

}  // namespace
}  // namespace strake::test
