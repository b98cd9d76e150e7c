#include <set>

#include "core/formats/storage.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/chunking.hpp"
#include "kernels/sparse/products.hpp"
#include "tests/support/csr.hpp"

namespace strake::test {
namespace {

constexpr std::array kStorages{StorageChoice::csr, StorageChoice::packed};

/// Treats the matrix as square, which matters only to the block storage.
template <class T>
Storage<T> storage_for(const Csr<T>& csr, StorageChoice choice, Count first_row = 0) {
  return {device(), csr.view(), choice, first_row, csr.rows()};
}

Reference with_new_values(Random& random, Reference a) {
  for (auto& row : a.rows) {
    for (auto& [column, value] : row) value = random.value();
  }
  return a;
}

Reference magnitudes_of(Reference a) {
  for (auto& row : a.rows) {
    for (auto& [column, value] : row) value = std::abs(value);
  }
  return a;
}

/// These matrices cover every kind of slice, every number of lanes, chunks, and empty rows.
std::vector<Reference> shapes(Random& random) {
  return {Reference(0, 0),
          Reference(5, 0),
          Reference(40, 7),
          with_new_values(random, laplace2d(1)),
          with_new_values(random, laplace2d(45)),
          random.sparse(97, 97, 3, 1),
          random.sparse(1000, 700, 12, 300),
          random.sparse(333, 200'000, 25, 200'000),
          random.sparse(70, 900, 60, 900),
          random.sparse(65, 5000, 500, 5000),
          random.sparse(9, 4000, 3000, 4000),
          arrow(random, 6000)};
}

/// CSR in tiles, however small the matrix is. The CPU ignores them.
template <class T>
struct Tiled {
  CsrView<T> csr;
  RowSchedule schedule{device(), csr.lines(), 0, Tiling::on};

  template <class K>
  void each_row(const K& kernel) const {
    for_each_row(device(), schedule.over(csr), kernel);
  }
};

/// Half of the rows have one entry, and a few have thousands. One in seven is empty.
Reference power_law_rows(Random& random, Count n) {
  Reference a(n, n);
  for (Count i = 0; i < n; ++i) {
    const Count length = i % 7 == 0 ? 0 : n / (1 + random.below(n));
    for (Count k = 0; k < length; ++k) a.at(i, random.below(n)) = random.value();
  }
  return a;
}

template <template <class> class Stored, class T>
void expect_products(const Reference& a, const Stored<T>& storage, Random& random) {
  const Column x = random.column(a.cols);
  const Column b = random.column(a.size());
  const Column product = a.times(x);
  Column x_magnitudes = x;
  for (Exact& value : x_magnitudes) value = std::abs(value);
  Column residual = b;
  Exact dot = 0;
  for (Count i = 0; i < a.size(); ++i) {
    residual[i] -= product[i];
    dot += std::conj(b[i]) * product[i];
  }

  const Buffer<T> on_x = upload<T>(x);
  const Buffer<T> on_b = upload<T>(b);
  Buffer<T> y(device(), a.size());
  storage.each_row(Product<T>{on_x.data(), y.data()});
  EXPECT_LE(relative_error(download(y), product), 20 * kEpsilon<T>);

  Buffer<double> sums(device(), kParts<T>);
  storage.each_row(ProductDot<T>{on_x.data(), y.data(), on_b.data(), sums.data()});
  storage.each_row(ProductDot<T>{on_x.data(), y.data(), on_b.data(), sums.data(), true});
  EXPECT_LE(relative_error(download(y), scaled(product, 2)), 20 * kEpsilon<T>);
  EXPECT_LE(std::abs(exact(read_sum<T>(sums.to_host().data())) - 2.0L * dot),
            40 * kEpsilon<T> * norm(product));

  Buffer<Wide<T>> wide(device(), a.size());
  storage.each_row(Residual<T>{on_x.data(), upload<Wide<T>>(b).data(), wide.data(), nullptr});
  EXPECT_EQ(relative_error(download(wide), residual), 0) << "these sums are exact in double";
  storage.each_row(MagnitudeProduct<T>{on_x.data(), wide.data()});
  EXPECT_LE(relative_error(download(wide), magnitudes_of(a).times(x_magnitudes)), 1e-14);
}

template <class T>
class KernelProduct : public testing::Test {};
TYPED_TEST_SUITE(KernelProduct, NativeScalars);

TYPED_TEST(KernelProduct, MatchesTheReferenceInEveryFormat) {
  Random random(2, kIsComplex<TypeParam>);
  for (const Reference& a : shapes(random)) {
    const auto csr = to_csr<TypeParam>(a);
    for (const StorageChoice choice : kStorages) {
      const Storage<TypeParam> storage = storage_for(csr, choice);
      SCOPED_TRACE(fmt::format("{} x {} as {}", a.size(), a.cols, storage.name()));
      expect_products(a, storage, random);
    }
  }
}

TYPED_TEST(KernelProduct, MatchesTheReferenceInTiles) {
  Random random(9, kIsComplex<TypeParam>);
  std::vector<Reference> matrices = shapes(random);
  matrices.push_back(power_law_rows(random, 3000));
  for (const Reference& a : matrices) {
    SCOPED_TRACE(fmt::format("{} x {}", a.size(), a.cols));
    const auto csr = to_csr<TypeParam>(a);
    expect_products(a, Tiled<TypeParam>{csr.view()}, random);
  }
}

TYPED_TEST(KernelProduct, DetectsBlocksOfEverySizeAndOffset) {
  Random random(8, kIsComplex<TypeParam>);
  // The 3 x 3 blocks of elasticity have a kernel of their own.
  std::vector<std::pair<Count, Count>> grids{
      {kElasticityBlockSize, 0}, {kElasticityBlockSize, 1}, {kElasticityBlockSize, 2}};
  for (const Count size : {2, 4, 5, 6, 7, 8}) grids.emplace_back(size, random.below(size));
  for (const auto& [size, phase] : grids) {
    const Count n = 600 + random.below(size);
    const Reference nodes = random.sparse(n / size + 2, n / size + 2, 20, 30);
    Reference a(n, n);
    for (Count i = 0; i < n; ++i) {
      for (Count j = 0; j < n; ++j) {
        if (nodes.rows[(i + phase) / size].contains((j + phase) / size) && random.below(50) > 0)
          a.at(i, j) = random.value();
      }
    }
    const auto csr = to_csr<TypeParam>(a);
    const Storage<TypeParam> storage = storage_for(csr, StorageChoice::automatic, 840 + phase);
    EXPECT_EQ(storage.name(), fmt::format("bcsr:{}", size));
    expect_products(a, storage, random);
  }
}

TYPED_TEST(KernelProduct, ComputesTheResidualExactlyDespiteCancellation) {
  using T = TypeParam;
  // The rows are (1 + ε)² − (1 + 2ε) = ε², and 2⁶⁰ + 3 − 2⁶⁰.
  const long double epsilon = kEpsilon<T>;
  const auto csr = to_csr<T>(from_dense({{1 + kEpsilon<T>, -1, 0, 0, 0}, {0, 0, 1, 1, 1}}));
  const Buffer<T> x = upload<T>({1 + epsilon, 1 + 2 * epsilon, 0x1p60, 3, -0x1p60});
  const auto b = upload<Wide<T>>({0, 0});
  for (const StorageChoice choice : kStorages) {
    Buffer<Wide<T>> r(device(), 2);
    storage_for(csr, choice).each_row(Residual<T>{x.data(), b.data(), r.data(), nullptr});
    EXPECT_EQ(download(r), Column({-epsilon * epsilon, -3}));
  }
}

TEST(KernelStorage, LoopsOverMoreRowsThanTheGridHasThreads) {
  Random random(3, false);
  const Reference a = with_new_values(random, tridiagonal(300'001, 1, 1, 0));
  const auto csr = to_csr<double>(a);
  for (const StorageChoice choice : kStorages) {
    expect_products(a, storage_for(csr, choice), random);
  }
}

TEST(KernelStorage, PacksEachSliceInTheFewestIndexBytes) {
  const auto kinds_of = [](const Reference& a) {
    std::set<SliceKind> kinds;
    const auto csr = to_csr<double>(a);
    for (const Slice& slice : lay_out_slices(device(), csr.view()).slices.to_host()) {
      kinds.insert(slice.kind);
    }
    return kinds;
  };
  const auto two_entries = [](Count apart) {
    Reference a(2, apart + 1);
    a.at(0, apart) = a.at(1, 0) = 1;
    return a;
  };
  EXPECT_EQ(kinds_of(laplace2d(45)), std::set{SliceKind::diagonal});
  EXPECT_EQ(kinds_of(two_entries(65535)), std::set{SliceKind::narrow});
  EXPECT_EQ(kinds_of(two_entries(65536)), std::set{SliceKind::wide});
  Random random(4, false);
  for (const Reference& a : {two_entries(65535), two_entries(65536)}) {
    const auto csr = to_csr<double>(a);
    expect_products(a, storage_for(csr, StorageChoice::packed), random);
  }
}

TEST(KernelStorage, TakesNewValuesOnThePackedPattern) {
  Random random(5, false);
  const Reference first = random.sparse(200, 200, 9, 40);
  const Reference second = with_new_values(random, first);
  const auto csr = to_csr<double>(first);
  PackedSlices<double> packed(
      device(), csr.view(),
      pattern_if_packed(device(), csr.view(), StorageChoice::packed, nullptr));
  packed.set_values(device(), to_csr<double>(second).view());
  const Column x = random.column(200);
  Buffer<double> y(device(), 200);
  for_each_row(device(), packed.view(), Product<double>{upload<double>(x).data(), y.data()});
  EXPECT_EQ(download(y), second.times(x));
}

TEST(KernelStorage, PropagatesAnInfinityOnlyToCoupledRows) {
  const Reference a = laplace2d(9);
  Column x(81, 1);
  x[8] = std::numeric_limits<long double>::infinity();  // Row 9 is next to it, but not coupled.
  const auto csr = to_csr<double>(a);
  for (const StorageChoice choice : kStorages) {
    Buffer<double> y(device(), 81);
    storage_for(csr, choice).each_row(Product<double>{upload<double>(x).data(), y.data()});
    const std::vector<double> result = y.to_host();
    for (Count i = 0; i < 81; ++i) EXPECT_EQ(std::isfinite(result[i]), !a.rows[i].contains(8)) << i;
  }
}

TEST(KernelStorage, IsChosenFromTheRowLengths) {
  const auto choice = [](const Reference& a) {
    const auto csr = to_csr<double>(a);
    return std::string(storage_for(csr, StorageChoice::automatic).name());
  };
  Random random(6, false);
  Reference uneven = tridiagonal(640, 0, 1, 0);
  for (Count i = 0; i < 640; i += kWarpSize) {
    for (Count j = 0; j < 100; ++j) uneven.at(i, j) = 1;
  }
  EXPECT_EQ(choice(laplace2d(64)), "packed");
  EXPECT_EQ(choice(uneven), "csr");
  EXPECT_EQ(choice(arrow(random, 1000)), "csr");
}

TEST(KernelStorage, TilesCoverEachRowOnceAndKeepLongRowsApart) {
  constexpr Index kLongRow = 64;
  Random random(10, false);
  const auto csr = to_csr<double>(power_law_rows(random, 3000));
  const Count segments = ceil_div(csr.rows(), JoinRowsIntoTiles::kSegmentRows);
  Buffer<Index> starts(device(), segments + 1);
  JoinRowsIntoTiles join{csr.view().lines(), kLongRow, starts.data(), nullptr};
  for_each(device(), segments, join);
  Buffer<RowTile> tiles(device(), counts_to_offsets(device(), starts));
  join.tiles = tiles.data();
  for_each(device(), segments, join);

  const std::vector<Index> offsets = csr.offsets.to_host();
  Index row = 0;
  for (const RowTile& tile : tiles.to_host()) {
    ASSERT_EQ(tile.first_row, row);
    EXPECT_EQ(tile.first_entry, offsets[row]);
    EXPECT_EQ(tile.entries, offsets[row + tile.rows] - offsets[row]);
    EXPECT_TRUE(tile.rows == 1 || tile.entries <= RowTile::kMostEntries);
    for (; row < tile.first_row + tile.rows; ++row)
      EXPECT_TRUE(tile.rows == 1 || offsets[row + 1] - offsets[row] <= kLongRow) << row;
  }
  EXPECT_EQ(row, csr.rows());
  EXPECT_LT(tiles.size(), csr.rows() / 10);
}

TEST(KernelStorage, TellsScatteredColumnsFromThoseOfAMesh) {
  Random random(11, false);
  const auto is_scattered = [](const Reference& a) {
    return has_scattered_columns(device(), to_csr<double>(a).view().pattern());
  };
  constexpr Count kRows = 20'000;
  Reference scattered(kRows, kRows);
  for (Count i = 0; i < kRows; ++i) {
    scattered.at(i, i) = 1;
    for (int k = 0; k < 3; ++k) scattered.at(i, random.below(kRows)) = 1;
  }
  EXPECT_TRUE(is_scattered(scattered));
  EXPECT_FALSE(is_scattered(laplace2d(100)));
  EXPECT_FALSE(is_scattered(laplace2d(1)));
}

TEST(KernelStorage, SharesAPatternOnlyWhileItIsInUse) {
  const auto csr = to_csr<double>(laplace2d(64));
  SharedPatterns shared;
  {
    const Storage<double> first(device(), csr.view(), StorageChoice::automatic, 0, csr.rows(),
                                &shared);
    const auto held = shared.packed.lock();
    ASSERT_NE(held, nullptr);
    EXPECT_EQ(pattern_if_packed(device(), csr.view(), StorageChoice::no_blocks, &shared), held);
    EXPECT_EQ(pattern_if_packed(device(), csr.view(), StorageChoice::csr, &shared), nullptr);
  }
  EXPECT_TRUE(shared.packed.expired());
}

TEST(KernelStorage, SplitsADenseRowIntoShortChunks) {
  Random random(7, false);
  const auto csr = to_csr<double>(arrow(random, 50'000));
  const BalancedCsr<double> balanced(device(), csr.view());
  std::vector<Chunk> chunks(balanced.view().chunk_count);
  device().transfer(chunks.data(), balanced.view().chunks, chunks.size() * sizeof(Chunk));
  Index covered = 0;
  for (const Chunk chunk : chunks) {
    EXPECT_EQ(chunk.begin, covered);
    EXPECT_LE(chunk.end - chunk.begin, 512);
    covered = chunk.end;
  }
  EXPECT_EQ(covered, 50'000);
}

}  // namespace
}  // namespace strake::test
