// Calls into cuBLAS and cuSPARSE for any scalar type.
#pragma once

#include <cusparse.h>

#include "core/formats/csr.hpp"
#include "kernels/cuda/vendor.hpp"

namespace strake::bench {

using namespace detail;
using cuda::check;
using cuda::CudaDevice;
using cuda::kType;
using cuda::Owned;

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail(ErrorCode::device, "{}", cusparseGetErrorString(status));
}

/// Calls the s, d, c or z version of a routine, whichever matches T.
template <class T, class... Args>
void call_for(Args... args) {
  check(cuda::call_version<T>(args...));
}

/// Owns what create(&handle, args...) makes.
template <class Handle, auto Destroy, class Create, class... Args>
Owned<Handle, Destroy> created(Create create, Args... args) {
  Handle handle = nullptr;
  check(create(&handle, args...));
  return Owned<Handle, Destroy>(handle);
}

using SparseHandle = Owned<cusparseHandle_t, cusparseDestroy>;

inline SparseHandle open_cusparse(Device& device) {
  SparseHandle handle = created<cusparseHandle_t, cusparseDestroy>(cusparseCreate);
  check(cusparseSetStream(handle.get(), CudaDevice::from(device).stream()));
  return handle;
}

inline auto general_matrix() {
  return created<cusparseMatDescr_t, cusparseDestroyMatDescr>(cusparseCreateMatDescr);
}

template <class T>
auto described(const CsrView<T>& csr, Count columns) {
  return created<cusparseSpMatDescr_t, cusparseDestroySpMat>(
      cusparseCreateCsr, csr.rows, columns, csr.entries, const_cast<Index*>(csr.offsets),
      const_cast<Index*>(csr.columns), const_cast<T*>(csr.values), CUSPARSE_INDEX_32I,
      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, kType<T>);
}

}  // namespace strake::bench
