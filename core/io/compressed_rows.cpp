#include "core/io/compressed_rows.hpp"

#include <limits>

#include "core/host_threads.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

template <class Out>
void upload_indices(Uploader& uploader, const TypedArray& indices, Buffer<Out>& out) {
  uploader.upload(out, [&](Count first, Count count, Out* to, int /*thread*/) {
    indices.visit([&](auto at) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): NumPy's int8 is a number.
      for (Count k = 0; k < count; ++k) to[k] = static_cast<Out>(at(first + k));
    });
  });
}

bool have_ascending_columns(int threads, const CompressedArrays& arrays, const Header& header) {
  constexpr Count kRunRows = 1 << 14;
  std::atomic<bool> ascend = true;
  in_parallel(threads, ceil_div(header.rows, kRunRows), [&](Count run, int /*thread*/) {
    const Count last_row = std::min((run + 1) * kRunRows, header.rows);
    Count faults = 0;
    arrays.indices.visit([&](auto at) {
      Count k = arrays.offsets.whole(run * kRunRows);
      for (Count row = run * kRunRows; row < last_row; ++row) {
        Count before = -1;
        for (const Count end = arrays.offsets.whole(row + 1); k < end; ++k) {
          // NOLINTNEXTLINE(bugprone-signed-char-misuse)
          const auto column = static_cast<Count>(at(k));
          faults += std::exchange(before, column) >= column ? 1 : 0;
        }
        faults += before >= header.columns ? 1 : 0;
      }
    });
    if (faults > 0) ascend = false;
  });
  return ascend;
}

}  // namespace

template <class T>
std::optional<GlobalRows<T>> upload_rows(Uploader& uploader, const CompressedArrays& arrays,
                                         const Header& header) {
  const bool is_complex = arrays.values.is_complex();
  if ((is_complex && !kIsComplex<T>) || !have_ascending_columns(uploader.threads(), arrays, header))
    return {};
  Device& device = uploader.device();
  const Index entries = to_index(arrays.offsets.whole(header.rows), "entries");
  GlobalRows<T> rows{{device, header.rows + 1}, {device, entries}, {device, entries}, {}};
  upload_indices(uploader, arrays.offsets, rows.offsets);
  upload_indices(uploader, arrays.indices, rows.columns);
  const double limit = header.must_fit_single ? std::numeric_limits<float>::max()
                                              : std::numeric_limits<double>::max();
  std::atomic<bool> fit = true;
  uploader.upload(rows.values, [&](Count first, Count count, T* to, int /*thread*/) {
    Count misfits = 0;
    arrays.values.visit([&](auto at) {
      for (Count k = first; k < first + count; ++k) {
        const auto real = static_cast<double>(at(is_complex ? 2 * k : k));
        const double imaginary = is_complex ? static_cast<double>(at(2 * k + 1)) : 0;
        misfits += std::fabs(real) <= limit && std::fabs(imaginary) <= limit ? 0 : 1;
        to[k - first] = from_parts<T>(real, imaginary);
      }
    });
    if (misfits > 0) fit = false;
  });
  if (!fit) return {};
  return rows;
}

#define STRAKE_INSTANTIATE(T)                                                           \
  template std::optional<GlobalRows<T>> upload_rows(Uploader&, const CompressedArrays&, \
                                                    const Header&);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
