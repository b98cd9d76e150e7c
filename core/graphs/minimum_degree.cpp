// Approximate minimum degree, by SuiteSparse's AMD and its constrained form CAMD. Both order the
// dense rows last, and take rows that are unsorted or have duplicates.
#include "core/graphs/minimum_degree.hpp"

#include <amd.h>
#include <camd.h>

#include <numeric>

#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

std::vector<Index> natural_order(Index rows) {
  std::vector<Index> order(rows);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// CAMD has the same statuses.
void check_amd(int status) {
  if (status == AMD_OUT_OF_MEMORY)
    fail(ErrorCode::out_of_memory, "out of memory in the minimum degree ordering");
  if (status == AMD_INVALID) fail(ErrorCode::internal, "AMD refused the matrix's pattern");
}

}  // namespace

std::vector<Index> minimum_degree_order(const HostPattern& a) {
  if (a.entries() == 0) return natural_order(a.rows());  // AMD refuses a null array.
  std::vector<Index> order(a.rows());
  check_amd(
      amd_order(a.rows(), a.offsets.data(), a.columns.data(), order.data(), nullptr, nullptr));
  return order;
}

std::vector<Index> minimum_degree_order(const HostPattern& a, Index own) {
  if (a.entries() == 0 || own <= 1) return natural_order(own);
  std::vector<Index> stages(own, 0);
  stages.resize(a.rows(), 1);
  std::vector<Index> order(a.rows());
  check_amd(camd_order(a.rows(), a.offsets.data(), a.columns.data(), order.data(), nullptr, nullptr,
                       stages.data()));
  std::erase_if(order, [own](Index row) { return row >= own; });
  return order;
}

}  // namespace strake::detail
