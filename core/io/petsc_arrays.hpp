// Sends the arrays of an uncompressed PETSc file to the device as they are stored. The host's
// threads read, byte-swap, check and widen runs of them, and no entry is sorted or kept on the
// host.
//
// This accepts only what PETSc itself writes: rows with ascending columns, and finite values. For
// anything else it returns nothing, and open_petsc must then read the file, or name its fault.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/formats/csr.hpp"
#include "core/host_threads.hpp"
#include "core/io/header.hpp"
#include "core/uploader.hpp"

namespace strake::detail {

class PetscArrays {
 public:
  PetscArrays(Uploader& uploader, const std::string& path, const Header& header);
  PetscArrays(const PetscArrays&) = delete;
  PetscArrays& operator=(const PetscArrays&) = delete;
  ~PetscArrays();

  /// Reads the lengths of the rows [first_row, end_row), and returns their sum.
  std::optional<Count> select_rows(Count first_row, Count end_row);
  [[nodiscard]] std::span<const Index> row_lengths() const {
    return {offsets_.data() + 1, static_cast<std::size_t>(rows_)};
  }

  /// Reads the selected rows, which follow `entries_before` entries. It uses up their lengths.
  template <class T>
  std::optional<GlobalRows<T>> read_rows(Count entries_before);

  /// Fills `values` with the file's values from the position `first` on, and returns whether it
  /// accepts them.
  template <class T>
  bool read_values(Count first, Buffer<T>& values);

 private:
  /// Returns these bytes of the file in the thread's buffer, or null if they cannot be read.
  const char* fetch(Count offset, Count bytes, int thread);
  bool read_columns(Count entries_before, Buffer<Count>& columns);

  Uploader& uploader_;
  Header header_;
  std::vector<std::vector<char>> buffers_;  ///< For each thread.
  int descriptor_;
  Count rows_ = 0;
  Count entries_ = 0;
  UntouchedArray<Index> offsets_;  ///< A zero and the rows' lengths, until read_rows sums them.
};

}  // namespace strake::detail
