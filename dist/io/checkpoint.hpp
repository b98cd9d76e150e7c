#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// A file with an iterate of one system, in the format of docs/cluster.md. The system must outlive
/// it. All calls are collective.
template <class T>
class Checkpoint {
 public:
  /// Refuses a place that cannot be written.
  Checkpoint(std::string path, const DistMatrix<T>& matrix, const DistVectors<T>& b);

  [[nodiscard]] bool exists() const { return exists_; }
  /// Refuses a file that is damaged or of another system, and then leaves x as it was.
  void load(DistVectors<T>& x);
  /// Whole or not at all.
  void save(MultiVectorView<const T> x);

 private:
  std::uint64_t fingerprint();
  std::uint64_t hash_of(MultiVectorView<const T> vectors, const Partition& rows,
                        unsigned ignored_bits);
  std::uint64_t over_ranks(std::uint64_t own);
  [[nodiscard]] Count row_bytes() const { return b_.columns * Count{sizeof(T)}; }
  [[nodiscard]] Count file_bytes() const;

  std::string path_;
  const DistMatrix<T>& matrix_;
  const DistVectors<T>& b_;
  HostCommunicator& comm_;
  bool exists_ = false;
  std::optional<std::uint64_t> fingerprint_;
};

}  // namespace strake::detail
