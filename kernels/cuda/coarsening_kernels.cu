// The table of kernels that coarsen a level of multigrid on the GPU.
#include "kernels/amg/interpolation.hpp"
#include "kernels/amg/product_values.hpp"
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/group_driver.cuh"

namespace strake::detail::cuda {

STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, FindStrongLinks)
STRAKE_FOR_EACH_GROUP(SpreadStandings)
STRAKE_FOR_EACH_GROUP(ElectRoots)
STRAKE_FOR_EACH(MarkFreeNodes)
STRAKE_FOR_EACH(MarkRoots)
STRAKE_FOR_EACH(NumberRoots)
STRAKE_FOR_EACH_GROUP(JoinAggregates)

STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, FollowPhases)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, InterpolateScalars)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, InterpolateBlocks)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, WeighRestriction)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, FactorGrams)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, DivideByFactors)

STRAKE_FOR_EACH_GROUP(DistinctColumns<AggregateTerms>)
STRAKE_FOR_EACH_GROUP(DistinctColumns<ProductTerms>)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MultiplyScalars)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MultiplySolids)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MultiplyBlocks)

}  // namespace strake::detail::cuda
