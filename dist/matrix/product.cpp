#include "dist/matrix/product.hpp"

#include <limits>

#include "dist/matrix/distinct_columns.hpp"
#include "dist/matrix/sorted_product.hpp"
#include "kernels/fail.hpp"
#include "kernels/sparse/product_values.hpp"
#include "kernels/sparse/scalar_product_values.hpp"

namespace strake::detail {
namespace {

template <class W>
void multiply_scalars(Device& device, const NodeLayout& left, const W* left_values,
                      const NodeLayout& right, JoinedValues<W> right_values,
                      const NodeLayout& product, W* values) {
  using Kernel = MultiplyScalars<W>;
  // A window holds half as much again as the mean row. On the CPU a larger one costs nothing.
  const Count wanted =
      device.backend() == Backend::cpu
          ? Kernel::kLargestWindow
          : std::clamp<Count>(3 * product.mean_length() / 2, 4, Kernel::kLargestWindow);
  const auto capacity = static_cast<Index>(std::bit_ceil<unsigned>(wanted));
  const int bytes = Kernel::scratch_bytes(capacity);
  // Most right rows get a lane for each value. Where the rows are few, nearly all do.
  const int spread = GroupShape::filling_gpu(product.rows).lanes == kWarpSize ? 2 : 1;
  const int lanes =
      std::max(GroupShape::sharing(Count{4} * spread * right.entries, right.rows, 5).lanes,
               GroupShape::sharing(bytes, 1, GroupShape::kMostScratchPerLane).lanes);
  for_each_group(device, product.rows, {lanes, bytes},
                 Kernel{left, left_values, right, right_values, product, capacity, values});
}

/// Chooses how the kernel's groups share the rows, and runs it.
template <class W, class Kernel>
void multiply_blocks(Device& device, Kernel kernel) {
  const NodeLayout& product = kernel.product;
  // Coarse levels have too few rows of nodes to fill a GPU, so several groups share each there.
  constexpr Count kGroupsToFillGpu = 1 << 14;
  constexpr Count kFewestEntries = 4;
  if (device.backend() == Backend::cuda) {
    kernel.groups_per_row = static_cast<int>(std::min(
        ceil_div(kGroupsToFillGpu, product.rows), ceil_div(product.mean_length(), kFewestEntries)));
  }
  // Each value of a right row gets a lane, and a window holds twice the mean share of a row.
  const ScratchGroups groups = groups_holding<W>(
      2 * ceil_div(product.mean_length(), kernel.groups_per_row),
      static_cast<int>(product.block_size() * sizeof(W) + sizeof(Index)),
      static_cast<int>(Kernel::kStaged * sizeof(W)), lanes_for_rows(kernel.right, 1).lanes);
  kernel.capacity = groups.capacity;
  for_each_group(device, product.rows * kernel.groups_per_row, groups.shape, kernel);
}

}  // namespace

std::optional<SparseProduct> SparseProduct::plan(const NodePattern& left, const NodePattern& right,
                                                 Count most_values, const Index* wanted) {
  Runtime& runtime = left.runtime();
  GhostRows rows(right, left.columns);
  const Numbering numbering = rows.columns();
  const int height = left.layout.height;
  const int width = right.layout.width;
  const Count most_entries = most_values / height / width;
  const std::optional<SortedProduct> sorted =
      SortedProduct::if_faster(left.device(), left.layout, rows.layout(), wanted);
  std::optional<ListedColumns> listed =
      sorted ? sorted->columns(runtime, numbering.size(), most_entries)
             : distinct_columns(
                   runtime, ProductTerms{left.layout, rows.layout(), wanted},
                   {left.layout.rows, left.layout.mean_length(), rows.layout().mean_length()},
                   numbering.size(), most_entries);
  if (!listed) return {};
  Halo halo = halo_of_used_ghosts(runtime, right.columns.owners(), numbering, listed->columns);
  rows.renumber(halo.numbering());
  NodePattern pattern = NodePattern::owning(left.rows, std::move(halo), std::move(listed->offsets),
                                            std::move(listed->columns), height, width);
  pattern.known_entries = listed->total_entries;
  return SparseProduct(left.layout, std::move(rows), std::move(pattern), sorted.has_value());
}

SparseProduct SparseProduct::plan(const NodePattern& left, const NodePattern& right) {
  std::optional<SparseProduct> planned = plan(left, right, std::numeric_limits<Count>::max());
  if (!planned) fail(ErrorCode::internal, "a product with no limit on its size was refused");
  return std::move(*planned);
}

template <class W>
Buffer<W> SparseProduct::values(const W* left, const W* right) const {
  const NodeLayout& product = pattern_.layout;
  const GhostRows::Values<W> right_values = right_.fetch(right);
  Buffer<W> values = pattern_.value_storage<W>();
  // The product's empty rows include those that were not wanted.
  if (const auto sorted =
          sorts_ ? SortedProduct::of(pattern_.device(), left_, right_.layout(), product.offsets)
                 : std::nullopt) {
    sorted->multiply(left, right_values.all, product, pattern_.columns.size(), values.data());
    return values;
  }
  if (product.entries == 0) return values;
  if (left_.block_size() * product.width == 1) {
    multiply_scalars(pattern_.device(), left_, left, right_.layout(), right_values.all, product,
                     values.data());
    return values;
  }

  const NodeLayout& rows = right_.layout();
  const auto multiply = [&]<class Kernel>() {
    if (Kernel::kHasSizes && !Kernel::suits(left_, rows)) return false;
    multiply_blocks<W>(pattern_.device(),
                       Kernel{left_, left, rows, right_values.all, product, 0, 1, values.data()});
    return true;
  };
  const auto multiply_by_first = [&]<class... Kernels>() {
    (multiply.template operator()<Kernels>() || ...);
  };
  if constexpr (kIsComplex<W>) {
    multiply_by_first.template operator()<MultiplySolids<W>, MultiplyBlocks<W>>();
  } else {
    multiply_by_first.template operator()<MultiplySolids<W>, MultiplySolidByModes,
                                          RestrictSolidToModes, MultiplyModes, MultiplyBlocks<W>>();
  }
  return values;
}

template <class T>
ProductMatrix<T>::ProductMatrix(const DistMatrix<T>& a, const DistMatrix<T>& b)
    : left_(a), right_(b), plan_(plan_for(a, b)), result_(plan_.pattern()) {
  update();
}

template <class T>
SparseProduct ProductMatrix<T>::plan_for(const DistMatrix<T>& a, const DistMatrix<T>& b) const {
  if (&a.runtime != &b.runtime || a.columns != b.rows) {
    fail(ErrorCode::invalid_argument,
         "the factors of a product must share a context, and the rows of the second must be "
         "partitioned as the columns of the first");
  }
  return SparseProduct::plan(left_.pattern(), right_.pattern());
}

template <class T>
void ProductMatrix<T>::update() {
  const MaybeOwned<Wide<T>> left = left_.values(Remainders::kept);
  const MaybeOwned<Wide<T>> right = right_.values(Remainders::kept);
  result_.assign(plan_.values(left.data, right.data).data(), Remainders::kept);
}

#define STRAKE_INSTANTIATE_WIDE(W) \
  template Buffer<W> SparseProduct::values(const W*, const W*) const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE_WIDE)
#define STRAKE_INSTANTIATE(T) template class ProductMatrix<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
