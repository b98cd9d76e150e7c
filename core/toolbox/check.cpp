#include "core/toolbox/check.hpp"

#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// The size of the hash table that finds duplicates, which stays at most half full. Sorted storage
/// needs none, since its duplicates are adjacent.
Count table_size(Count slots, const CheckRequest& request) {
  return request.declared.sorted || request.allows_duplicates ? 0 : 2 * slots;
}

template <class I, class K>
void for_each_slot(Device& device, const CheckedPattern<I>& pattern, Index slots, const K& kernel) {
  if (pattern.offsets.at != nullptr) return for_each_entry(device, pattern.offsets, kernel);
  for_each(device, slots, OnOwnLine<K>{kernel});
}

/// The sign that column − row may have under the declared symmetry, or 0 if both are allowed.
int side_of(const CheckOptions& declared) {
  if (declared.type == MatrixType::general) return 0;
  return declared.triangle == Triangle::upper ? 1 : -1;
}

template <class T, class I>
void check_entries(Device& device, const CheckedArrays<T, I>& arrays, const CheckRequest& request) {
  const CheckedPattern<I>& pattern = arrays.pattern;
  const bool has_blocks = pattern.block.size() > 1;
  const int side = side_of(request.declared);
  const int side_along_line = arrays.lines_are_columns ? -side : side;
  for_each_slot(
      device, pattern, arrays.slots,
      CheckEntries<T, I>{pattern, has_blocks || request.allows_any_value ? nullptr : arrays.values,
                         request.declared.sorted, has_blocks ? 0 : side_along_line});
  if constexpr (std::is_same_v<I, Index>) {
    if (has_blocks && !request.allows_any_value) {
      for_each_entry(device, pattern.offsets,
                     CheckBlocks<T>{pattern, arrays.values, arrays.lines_are_columns, side});
    }
  }
}

template <class T, class I>
CheckResult result_of(const Finding& finding, const CheckedArrays<T, I>& arrays) {
  if (!finding.exists()) return {};
  const BlockShape block = arrays.pattern.block;
  const Count line = arrays.first_line + finding.line;
  if (finding.fault() == Fault::invalid_offset) {
    return arrays.lines_are_columns ? finding_at(finding.fault(), -1, line * block.columns, -1)
                                    : finding_at(finding.fault(), line * block.rows, -1, -1);
  }
  const auto place = static_cast<Index>(finding.slot % block.size());
  return finding_at(
      finding.fault(),
      (arrays.lines_are_columns ? finding.index : line) * block.rows + block.row_at(place),
      (arrays.lines_are_columns ? line : finding.index) * block.columns + block.column_at(place),
      finding.slot);
}

}  // namespace

void require_checkable(const Format& format) {
  if (format.is_checkable()) return;
  fail(ErrorCode::invalid_argument,
       "the check knows csr, csc, coo, ell, bcsr, gebsr and gebsc, but not {}", format.name);
}

std::size_t workspace_to_check(Count slots, const CheckRequest& request) {
  return sizeof(Finding) + sizeof(Index) * table_size(slots, request);
}

template <class T, class I>
CheckResult find_fault(Device& device, CheckedArrays<T, I> arrays, const CheckRequest& request,
                       std::span<std::byte> workspace) {
  CheckedPattern<I>& pattern = arrays.pattern;
  const bool has_offsets = pattern.offsets.at != nullptr;
  if (has_offsets && pattern.offsets.lines == 0) {
    return arrays.slots == 0
               ? CheckResult{}
               : result_of(Finding{static_cast<Bits64>(Fault::invalid_offset), 0, 0, 0}, arrays);
  }
  const std::size_t bytes = workspace_to_check(arrays.slots, request);
  Buffer<std::byte> allocated(device, workspace.empty() ? static_cast<Count>(bytes) : 0);
  pattern.finding =
      reinterpret_cast<Finding*>(workspace.empty() ? allocated.data() : workspace.data());
  device.fill_bytes(pattern.finding, 0xff, bytes);

  if (has_offsets)
    for_each(device, pattern.offsets.lines, CheckOffsets<I>{pattern.offsets, pattern.finding});
  check_entries(device, arrays, request);
  if (const Count size = table_size(arrays.slots, request); size > 0) {
    for_each_slot(device, pattern, arrays.slots,
                  FindDuplicates<I>{pattern, reinterpret_cast<Index*>(pattern.finding + 1), size});
  }
  Finding finding{};
  device.transfer(&finding, pattern.finding, sizeof(finding));
  if (finding.exists()) {
    for_each(device, 1, LocateFault<I>{pattern});
    device.transfer(&finding, pattern.finding, sizeof(finding));
  }
  return result_of(finding, arrays);
}

CheckResult finding_at(Fault fault, Count row, Count column, Count position) {
  if (fault == Fault::invalid_offset) {
    return {fault, row, column, position,
            fmt::format("the offsets of {} {} fall, or do not add up to the entries",
                        row >= 0 ? "row" : "column", std::max(row, column) + 1)};
  }
  constexpr std::array kFaults{"",
                               "",
                               "lies outside the matrix",
                               "is stored twice",
                               "is out of order",
                               "lies outside the declared triangle",
                               "is infinite",
                               "is NaN"};
  // A file's index may be the largest Count, and adding 1 for the message must not overflow.
  row = std::min(row, std::numeric_limits<Count>::max() - 1);
  column = std::min(column, std::numeric_limits<Count>::max() - 1);
  return {fault, row, column, position,
          fmt::format("the entry in row {}, column {} {}", row + 1, column + 1,
                      kFaults.at(static_cast<std::size_t>(fault)))};
}

void require_valid(const CheckResult& result) {
  if (result.fault != Fault::ok)
    fail(ErrorCode::invalid_input, "{}: {}", to_string(result.fault), result.message);
}

#define STRAKE_INSTANTIATE(T)                                                            \
  template CheckResult find_fault(Device&, CheckedArrays<T, Index>, const CheckRequest&, \
                                  std::span<std::byte>);                                 \
  template CheckResult find_fault(Device&, CheckedArrays<T, Count>, const CheckRequest&, \
                                  std::span<std::byte>);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
