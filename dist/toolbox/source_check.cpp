#include "dist/toolbox/source_check.hpp"

#include <algorithm>
#include <tuple>

#include "dist/io/load_matrix.hpp"
#include "dist/toolbox/operations.hpp"
#include "kernels/drivers.hpp"
#include "kernels/formats/lists.hpp"

namespace strake::detail {
namespace {

/// A CheckResult without its message, so that it can be sent as bytes.
struct Found {
  Fault fault = Fault::ok;
  Count row = -1;
  Count column = -1;
  Count position = -1;
};

template <class T>
struct Record {
  Count line;
  Count index;
  Count position;
  T value;
};

/// One rank's entries on the device, of a matrix with `line_count` lines of `line_length`.
template <class T>
struct Coordinates {
  Count line_count;
  Count line_length;
  Buffer<Count> lines;
  Buffer<Count> indices;
  Buffer<T> values;

  [[nodiscard]] Found first_fault(Device& device, bool by_column,
                                  const CheckOptions& declared) const {
    const CheckResult result =
        find_fault(device,
                   CheckedArrays<T, Count>{.pattern = {.offsets = {},
                                                       .lines = lines.data(),
                                                       .indices = indices.data(),
                                                       .line_count = line_count,
                                                       .index_count = line_length,
                                                       .width = 0,
                                                       .base = 0,
                                                       .block = {},
                                                       .finding = nullptr},
                                           .slots = static_cast<Index>(values.size()),
                                           .values = values.data(),
                                           .lines_are_columns = by_column},
                   {.declared = declared});
    return {result.fault, result.row, result.column, result.position};
  }
};

Found check_generated(Source& source, bool by_column, const CheckOptions& declared) {
  Device& device = source.runtime()->device();
  const auto first_fault = [&]<class T>(const DistMatrix<T>& a) {
    GlobalRows<T> rows = rows_of(a);
    Buffer<Index> local_rows(device, rows.entries());
    for_each_entry(device, rows.view().lines(),
                   ExpandRows{rows.offsets.data(), local_rows.data(), nullptr});
    Coordinates<T> entries{a.rows.total(),
                           a.columns.total(),
                           {device, rows.entries()},
                           std::move(rows.columns),
                           std::move(rows.values)};
    for_each(device, local_rows.size(),
             ToGlobalColumns{local_rows.data(), {nullptr, a.first_row()}, entries.lines.data()});
    Found found = entries.first_fault(device, by_column, declared);
    found.position = -1;
    return found;
  };
  std::string partition = "rows";
  const DistMatrix<double> a = load_matrix<double>(source, partition);
  return by_column ? first_fault(transpose(a, false)) : first_fault(a);
}

/// Checks a file's entries. Rank 0 reads them and distributes them by row, or by column for a
/// column format. An entry outside the matrix goes to the owner of the nearest line.
template <class T>
class FileCheck {
 public:
  FileCheck(Source& source, const Format& format, const CheckOptions& declared)
      : source_(source),
        comm_(source.runtime()->comm()),
        format_(format),
        declared_(declared),
        line_count_(format.by_column ? source.header().columns : source.header().rows),
        owners_(Partition::even(std::max<Count>(line_count_, 1), comm_.size())) {}

  /// Returns this rank's first fault.
  Found run() {
    const auto reader = source_.open_pieces<T>();
    for (;;) {
      const std::vector<Entry<T>> piece = reader ? next_piece(*reader) : std::vector<Entry<T>>();
      if (!comm_.any(!piece.empty())) break;
      const auto arrived = comm_.all_to_all(by_owner(piece));
      records_.insert(records_.end(), arrived.front().begin(), arrived.front().end());
    }
    if (comm_.any(seen_.fault == Fault::invalid_offset)) return seen_;
    source_.require_complete(reader.get());
    const Found found = check_records();
    const bool seen_is_first =
        found.fault == Fault::ok ||
        std::tie(seen_.position, seen_.fault) < std::tie(found.position, found.fault);
    return seen_.fault != Fault::ok && seen_is_first ? seen_ : found;
  }

 private:
  [[nodiscard]] bool keeps_file_order() const { return format_.family == Family::coordinate; }
  [[nodiscard]] Count nearest_line(Count line) const {
    return std::clamp<Count>(line, 0, owners_.total() - 1);
  }

  std::vector<Entry<T>> next_piece(PieceReader<T>& reader) {
    try {
      return reader.next_piece();
    } catch (const OffsetError& error) {
      const bool is_column = source_.header().is_boeing();
      seen_ = {Fault::invalid_offset, is_column ? -1 : error.line, is_column ? error.line : -1, -1};
      return {};
    }
  }

  std::vector<std::vector<Record<T>>> by_owner(const std::vector<Entry<T>>& piece) {
    std::vector<std::vector<Record<T>>> groups(comm_.size());
    for (const Entry<T>& entry : piece) {
      // Adjacent entries of the file may go to different ranks, so their order is checked here.
      const std::pair place(entry.row, entry.column);
      if (keeps_file_order() && declared_.sorted && position_ > 0 && place < previous_ &&
          seen_.fault == Fault::ok) {
        seen_ = {Fault::invalid_sorting, entry.row, entry.column, position_};
      }
      previous_ = place;
      Record<T> record{entry.row, entry.column, position_++, entry.value};
      if (format_.by_column) std::swap(record.line, record.index);
      groups[owners_.owner(nearest_line(record.line))].push_back(record);
    }
    return groups;
  }

  template <class V>
  Buffer<V> upload(V Record<T>::*member) const {
    std::vector<V> values(to_index(std::ssize(records_), "entries"));
    std::transform(records_.begin(), records_.end(), values.begin(), std::mem_fn(member));
    return Buffer<V>::from_host(source_.runtime()->device(), values);
  }

  Found check_records() {
    CheckOptions declared = declared_;
    if (keeps_file_order()) {
      declared.sorted = false;
    } else {
      std::stable_sort(records_.begin(), records_.end(),
                       [&](const Record<T>& a, const Record<T>& b) {
                         return nearest_line(a.line) < nearest_line(b.line);
                       });
    }
    const Coordinates<T> entries{
        line_count_, format_.by_column ? source_.header().rows : source_.header().columns,
        upload(&Record<T>::line), upload(&Record<T>::index), upload(&Record<T>::value)};
    Found found = entries.first_fault(source_.runtime()->device(), format_.by_column, declared);
    if (found.fault != Fault::ok) found.position = records_[found.position].position;
    return found;
  }

  Source& source_;
  HostCommunicator& comm_;
  const Format& format_;
  CheckOptions declared_;
  Count line_count_;
  Partition owners_;
  std::vector<Record<T>> records_;
  Found seen_;  ///< The first fault that was found during reading.
  Count position_ = 0;
  std::pair<Count, Count> previous_;
};

Found check_own_part(Source& source, const Format& format, const CheckOptions& declared) {
  if (source.problem()) return check_generated(source, format.by_column, declared);
  source.require_matrix();
  source.take_as_stored();
  if (source.header().field == Field::complex)
    return FileCheck<Complex<double>>(source, format, declared).run();
  return FileCheck<double>(source, format, declared).run();
}

}  // namespace

CheckResult check_source(Source& source, const Format& format, const CheckOptions& declared) {
  require_checkable(format);
  Found first;
  for (const Found& found :
       source.runtime()->comm().gather_all(check_own_part(source, format, declared))) {
    const bool is_earlier =
        format.family == Family::coordinate &&
        std::tie(found.position, found.fault) < std::tie(first.position, first.fault);
    if (found.fault != Fault::ok && (first.fault == Fault::ok || is_earlier)) first = found;
  }
  return first.fault == Fault::ok
             ? CheckResult{}
             : finding_at(first.fault, first.row, first.column, first.position);
}

}  // namespace strake::detail
