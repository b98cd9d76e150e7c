// The table of the kernels around complete factorisations.
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/entry_driver.cuh"
#include "kernels/direct/equilibration.hpp"
#include "kernels/direct/growth.hpp"

namespace strake::detail::cuda {

STRAKE_ALL_SCALARS(STRAKE_REDUCE, Equilibrate)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, ScaleAndRegularise)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, GrowBalls)

}  // namespace strake::detail::cuda
