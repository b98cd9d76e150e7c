// One matrix in cuDSS, of any scalar type. It owns its stream, its arrays and its communicator, and
// refers to nothing of Strake's, since a call that is abandoned runs on; see long_call.hpp.
#pragma once

#include <memory>

#include "core/graphs/nested_dissection.hpp"
#include "dist/direct/cudss/library.hpp"
#include "dist/runtime/host_communicator.hpp"
#include "kernels/cuda/cuda_device.hpp"

namespace strake::detail {

class CudssSolver {
 public:
  /// The depth of the separator tree that cuDSS takes with an ordering, which is its default.
  static constexpr int kTreeLevels = 10;

  struct Shape {
    Count order;
    Count entries;
    Count first_row;  ///< This and the next two describe this rank's rows.
    Count own_rows;
    Count own_entries;
    cudaDataType type;
    std::size_t scalar_bytes;
  };

  /// What the analysis expects the factors to take on this rank, in bytes.
  struct Memory {
    std::size_t device;
    std::size_t least_device_if_hybrid;
    std::size_t host_if_hybrid;
  };

  /// Collective.
  CudssSolver(HostCommunicator& comm, const Shape& shape, int threads);
  CudssSolver(const CudssSolver&) = delete;
  CudssSolver& operator=(const CudssSolver&) = delete;
  ~CudssSolver();

  // The caller fills these arrays on the device, in order with stream(). Columns are global.
  [[nodiscard]] Index* offsets() const { return static_cast<Index*>(offsets_.get()); }
  [[nodiscard]] Index* columns() const { return static_cast<Index*>(columns_.get()); }
  [[nodiscard]] void* values() const { return values_.get(); }
  [[nodiscard]] void* rhs() const { return rhs_.get(); }
  [[nodiscard]] void* solution() const { return solution_.get(); }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// Without `sizes` in the dissection, cuDSS orders the matrix itself. With `device_bytes`, the
  /// factors are kept on the host, and only that much of them on the GPU.
  void analyse(cudssMatrixType_t kind, const Dissection& dissection,
               std::optional<std::size_t> device_bytes);
  [[nodiscard]] Memory memory() const;
  [[nodiscard]] Count factor_entries() const;
  /// False if a Cholesky factorisation has met a pivot that is not positive.
  bool factorise();
  /// Gives rhs() and solution() that many columns, end to end. Several ranks take only one.
  void reserve(Count width);
  /// Enqueues solution() = A⁻¹·rhs().
  void solve() { execute(CUDSS_PHASE_SOLVE); }

 private:
  template <class Handle>
  using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;
  using DeviceArray = cuda::Owned<void*, cudaFree>;

  void connect(HostCommunicator& comm);
  Owned<cudssMatrix_t> adopt(cudssMatrix_t matrix) const;
  Owned<cudssMatrix_t> vectors_on(void* values) const;
  template <class V>
  void configure(cudssConfigParam_t name, V value);
  template <class V>
  V query(cudssDataParam_t name) const;
  void execute(int phase);

  Shape shape_;
  int threads_;
  Count width_ = 0;
  Count capacity_ = 0;
  cuda::Owned<cudaStream_t, cudaStreamDestroy> stream_;
  DeviceArray offsets_;
  DeviceArray columns_;
  DeviceArray values_;
  DeviceArray rhs_;
  DeviceArray solution_;
  std::shared_ptr<void> communicator_;  ///< Points to an ncclComm_t, and is null on one rank.
  Owned<cudssHandle_t> handle_;
  Owned<cudssConfig_t> config_;
  Owned<cudssMatrix_t> matrix_;
  Owned<cudssMatrix_t> b_;
  Owned<cudssMatrix_t> x_;
  Owned<cudssData_t> data_;
};

}  // namespace strake::detail
