// The table of kernels over a matrix's rows that exist on the GPU.
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/row_drivers.cuh"
#include "kernels/sparse/products.hpp"

namespace strake::detail::cuda {

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ROW_OF_BLOCK, Product)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ROW_OF_BLOCK, ProductDot)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ROW, Residual)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ROW, MagnitudeProduct)

}  // namespace strake::detail::cuda
