#include "dist/matrix/assembly_plan.hpp"

#include "core/toolbox/check.hpp"
#include "core/toolbox/global_rows.hpp"
#include "dist/matrix/value_range.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"
#include "kernels/primitives.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/searching.hpp"

namespace strake::detail {
namespace {

Buffer<Count> widened(Device& device, GivenIndices given, Count size, int base) {
  Buffer<Count> indices(device, size);
  for_each(device, size, WidenIndices{given, base, indices.data()});
  return indices;
}

void require_keys_fit(Count rows, Count total_columns) {
  if (rows == 0 || total_columns <= std::numeric_limits<Count>::max() / rows) return;
  fail(ErrorCode::invalid_input,
       "{} rows on a rank times {} columns pass 2^63; give sorted, distinct compressed rows", rows,
       total_columns);
}

template <class T>
CheckResult judge_rows(Device& device, Offsets<Count> offsets, const Count* columns,
                       const T* values, Count first_row, Count total_columns,
                       const CheckRequest& request) {
  const CheckedPattern<Count> pattern{offsets, nullptr, columns, offsets.lines, total_columns,
                                      0,       0,       {},      nullptr};
  return find_fault(
      device, CheckedArrays<T, Count>{pattern, offsets.entries, values, false, first_row}, request);
}

/// Throws an error that names the first value that is not finite.
template <class T>
void refuse_values(Device& device, const GlobalRows<T>& rows, Count first_row,
                   Count total_columns) {
  const Buffer<Count> offsets = widened(device, {rows.offsets.data(), false}, rows.rows() + 1, 0);
  require_valid(judge_rows(device, {offsets.data(), rows.rows(), rows.view().entries},
                           rows.columns.data(), rows.values.data(), first_row, total_columns,
                           {.allows_duplicates = true}));
}

/// The matrix's pattern with other values.
template <class T, class V>
GlobalRows<V> with_values(const DistMatrix<T>& matrix, const Buffer<V>& values) {
  Device& device = matrix.runtime.device();
  GlobalRows<T> rows = joined(device, matrix.split, matrix.first_column());
  return {std::move(rows.offsets),
          std::move(rows.columns),
          Buffer<V>::copy_of(device, values.data(), values.size()),
          {}};
}

/// Splits the values of whole rows into two arrays, in the order of the local and the halo block.
template <class T>
void split_values(const DistMatrix<T>& matrix, const Buffer<T>& values, T* local, T* halo) {
  Device& device = matrix.runtime.device();
  const SplitRows<T>& split = matrix.split;
  if (split.halo.entries() == 0)
    return device.copy(local, values.data(), values.bytes(), Stream::main);
  for_each(device, matrix.local_rows(),
           SplitValues<T>{values.data(), split.local.offsets.data(), split.halo.view(),
                          split.halo_columns.data(), matrix.first_column(), local, halo});
}

/// Collective. The matrix changes only after the last step that could fail on any rank.
/// `remainders` may be empty.
template <class T>
void store_values(DistMatrix<T>& matrix, const Buffer<T>& values, const Buffer<T>& remainders) {
  Device& device = matrix.runtime.device();
  SplitRows<T>& split = matrix.split;
  const bool has_remainders = remainders.size() > 0;
  Buffer<T> local(device, has_remainders ? split.local.entries() : 0);
  Buffer<T> halo(device, has_remainders ? split.halo.entries() : 0);
  matrix.runtime.comm().check_errors();
  split_values(matrix, values, split.local.values.data(), split.halo.values.data());
  if (has_remainders) split_values(matrix, remainders, local.data(), halo.data());
  matrix.local_remainders = std::move(local);
  matrix.halo_remainders = std::move(halo);
  ++matrix.revision;
  device.wait();
}

}  // namespace

void AssemblyPlan::plan_routes(Runtime& runtime, Buffer<Index> destinations) {
  Device& device = runtime.device();
  HostCommunicator& comm = runtime.comm();
  if (comm.size() == 1) return;
  Buffer<Index> order = sort_keys(device, destinations, comm.size() + 1);
  Buffer<Index> firsts(device, comm.size() + 1);
  for_each(
      device, firsts.size(),
      FindStarts<Index>{destinations.data(), static_cast<Index>(order.size()), 1, firsts.data()});
  const std::vector<Index> first = firsts.to_host();
  std::vector<std::vector<Index>> counts(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (first[rank + 1] == first[rank]) continue;
    routes_.sends.push_back({rank, first[rank], first[rank + 1] - first[rank]});
    counts[rank] = {routes_.sends.back().count};
  }
  counts = comm.all_to_all(std::move(counts));
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (const Index count : counts[rank])
      routes_.receives.push_back({rank, to_index(elements_in(routes_.receives), "entries"), count});
  }
  has_remote_terms_ = comm.any(!routes_.sends.empty());
  if (has_remote_terms_) by_destination_ = std::move(order);
}

template <class V>
Buffer<V> AssemblyPlan::routed(Runtime& runtime, const V* terms) const {
  Device& device = runtime.device();
  const Count leaving = elements_in(routes_.sends);
  const Count arriving = elements_in(routes_.receives);
  const Count staying = by_destination_.size() - leaving;
  Buffer<V> outgoing(device, leaving);
  Buffer<V> incoming(device, to_index(arriving + staying, "entries"));
  const auto exchange =
      runtime.communicator().connect(routes_, sizeof(V), outgoing.data(), incoming.data());
  runtime.comm().check_errors();
  for_each(device, leaving, Gather<V>{by_destination_.data(), terms, outgoing.data()});
  exchange->start();
  for_each(device, staying,
           Gather<V>{by_destination_.data() + leaving, terms, incoming.data() + arriving});
  exchange->finish();
  device.wait();
  return incoming;
}

template <class T>
GlobalRows<T> AssemblyPlan::plan_sums(Device& device, const Buffer<Count>& keys, Index rows,
                                      Count total_columns) {
  const auto terms = static_cast<Index>(keys.size());
  Buffer<Index> places(device, terms);
  GlobalRows<T> pattern{{device, rows + 1}, sorted_distinct(device, keys, places.data()), {}, {}};
  const auto entries = static_cast<Index>(pattern.columns.size());
  for_each(
      device, rows + 1,
      FindStarts<Count>{pattern.columns.data(), entries, total_columns, pattern.offsets.data()});
  for_each(device, entries, ColumnsOfKeys{total_columns, pattern.columns.data()});
  origins_ = sort_keys(device, places, entries);
  if (entries < terms) {
    starts_ = {device, entries + 1};
    for_each(device, entries + 1, FindStarts<Index>{places.data(), terms, 1, starts_.data()});
  }
  return pattern;
}

template <class T>
bool AssemblyPlan::sum_terms(Runtime& runtime, const T* terms, Buffer<T>& values) const {
  const Buffer<T> arrived = has_remote_terms_ ? routed(runtime, terms) : Buffer<T>();
  const SumTerms<T> sum{starts_.data(), origins_.data(), has_remote_terms_ ? arrived.data() : terms,
                        values.data()};
  return reduce_to_host(runtime.device(), values.size(), sum)[0] == 0;
}

template <class T>
GlobalRows<T> AssemblyPlan::take_rows(Runtime& runtime, const Partition& rows,
                                      const GivenEntries<T>& given) {
  Device& device = runtime.device();
  const Count first_row = rows.first(runtime.comm().rank());
  const auto own_rows = static_cast<Index>(rows.size(runtime.comm().rank()));
  given_count_ = given.count;
  Buffer<Count> wide_offsets(device, own_rows + 1);
  wide_offsets.zero();
  if (own_rows > 0)
    for_each(device, own_rows + 1, WidenIndices{given.rows, 0, wide_offsets.data()});
  const Offsets<Count> offsets{wide_offsets.data(), own_rows, given.count};
  GlobalRows<T> result{
      {device, own_rows + 1}, widened(device, given.columns, given.count, given.base), {}, {}};
  const auto first_fault = [&](bool sorted) {
    return judge_rows(
        device, offsets, result.columns.data(), given.values, first_row, given.total_columns,
        {.declared = {.sorted = sorted}, .allows_duplicates = true, .allows_any_value = true});
  };
  const bool is_sorted = first_fault(true).fault == Fault::ok;
  if (!is_sorted) require_valid(first_fault(false));
  for_each(device, own_rows + 1, NarrowOffsets{offsets, result.offsets.data()});
  if (!is_sorted) {
    require_keys_fit(own_rows, given.total_columns);
    for_each_entry(device, result.view().lines(),
                   KeysOfRows{given.total_columns, result.columns.data()});
    result = plan_sums<T>(device, result.columns, own_rows, given.total_columns);
  }
  result.values = {device, result.columns.size()};
  if (!sum_terms(runtime, given.values, result.values))
    refuse_values(device, result, first_row, given.total_columns);
  return result;
}

template <class T>
GlobalRows<T> AssemblyPlan::take_coordinates(Runtime& runtime, const Partition& rows,
                                             const GivenEntries<T>& given) {
  Device& device = runtime.device();
  HostCommunicator& comm = runtime.comm();
  const auto own_rows = static_cast<Index>(rows.size(comm.rank()));
  given_count_ = given.count;
  require_keys_fit(own_rows, given.total_columns);
  comm.check_errors();
  Buffer<Count> keys = widened(device, given.columns, given.count, given.base);
  Buffer<Index> destinations(device, given.count);
  {
    const Buffer<Count> lines = widened(device, given.rows, given.count, given.base);
    const CheckedPattern<Count> pattern{
        {}, lines.data(), keys.data(), rows.total(), given.total_columns, 0, 0, {}, nullptr};
    require_valid(find_fault(device, CheckedArrays<T, Count>{pattern, given.count, given.values},
                             {.allows_duplicates = true}));
    const auto starts = Buffer<Count>::from_host(device, rows.starts());
    for_each(device, given.count,
             KeysOfCoordinates{starts.data(), comm.size(), comm.rank(), given.total_columns,
                               lines.data(), keys.data(), destinations.data()});
  }
  plan_routes(runtime, std::move(destinations));
  if (has_remote_terms_) keys = routed(runtime, keys.data());
  GlobalRows<T> result =
      plan_sums<T>(device, std::exchange(keys, {}), own_rows, given.total_columns);
  result.values = {device, result.columns.size()};
  if (!sum_terms(runtime, given.values, result.values))
    refuse_values(device, result, rows.first(comm.rank()), given.total_columns);
  return result;
}

template <class T, class V>
void AssemblyPlan::set_values(DistMatrix<T>& matrix, const V* values) const {
  Device& device = matrix.runtime.device();
  Buffer<V> sums(device, matrix.split.entries());
  if (!sum_terms(matrix.runtime, values, sums))
    refuse_values(device, with_values(matrix, sums), matrix.first_row(), matrix.columns.total());
  if constexpr (std::is_same_v<T, V>) {
    store_values(matrix, sums, {});
  } else {
    if (!is_in_single_range(device, sums))
      require_single_range(with_values(matrix, sums), matrix.first_row());
    Buffer<T> rounded(device, sums.size());
    Buffer<T> remainders(device, sums.size());
    const Round<T> round{sums.data(), rounded.data(), remainders.data()};
    if (reduce_to_host(device, sums.size(), round)[0] == 0) remainders = {};
    store_values(matrix, rounded, remainders);
  }
}

AssemblyPlan AssemblyPlan::copy(Device& device) const {
  AssemblyPlan plan;
  plan.given_count_ = given_count_;
  plan.has_remote_terms_ = has_remote_terms_;
  plan.routes_ = routes_;
  for (const auto part :
       {&AssemblyPlan::by_destination_, &AssemblyPlan::origins_, &AssemblyPlan::starts_})
    plan.*part = Buffer<Index>::copy_of(device, (this->*part).data(), (this->*part).size());
  return plan;
}

#define STRAKE_INSTANTIATE(T)                                                       \
  template GlobalRows<T> AssemblyPlan::take_rows(Runtime&, const Partition&,        \
                                                 const GivenEntries<T>&);           \
  template GlobalRows<T> AssemblyPlan::take_coordinates(Runtime&, const Partition&, \
                                                        const GivenEntries<T>&);    \
  template void AssemblyPlan::set_values(DistMatrix<T>&, const T*) const;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)
template void AssemblyPlan::set_values(DistMatrix<float>&, const double*) const;
template void AssemblyPlan::set_values(DistMatrix<Complex<float>>&, const Complex<double>*) const;

}  // namespace strake::detail
