#include "dist/matrix/dist_matrix.hpp"

#include <utility>

#include "dist/matrix/halo_plan.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

template <class T>
DistMatrix<T>::DistMatrix(Runtime& shared_runtime, Partition row_partition, Count total_columns,
                          GlobalRows<T> global_rows)
    : runtime(shared_runtime),
      rows(std::move(row_partition)),
      columns(total_columns == rows.total() ? rows : Partition::even(total_columns, rows.ranks())),
      entries(runtime.team().sum(global_rows.entries())) {
  const Count end_column = first_column() + to_index(local_columns(), "columns");
  split = split_rows(runtime.device(), std::move(global_rows), first_column(), end_column);
  const Requests asked = halo_requests(split.halo_columns.to_host(), columns);
  HaloPlan plan(asked, runtime.team().deal(asked));
  routes = std::move(plan.routes);
  sent_elements = Buffer<Index>::from_host(runtime.device(), plan.sent_elements);
}

#define STRAKE_INSTANTIATE(T) template struct DistMatrix<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
