// The table of kernels that coarsen a level of multigrid on the GPU.
#include "kernels/amg/prolongator.hpp"
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/group_driver.cuh"
#include "kernels/sparse/product_pattern.hpp"

namespace strake::detail::cuda {

STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, FindStrongConnections)
STRAKE_FOR_EACH(ListOpenNodes)
STRAKE_FOR_EACH_GROUP(PropagateStates)
STRAKE_FOR_EACH_GROUP(SelectRoots)
STRAKE_FOR_EACH(MarkFreeNodes)
STRAKE_FOR_EACH(MarkRoots)
STRAKE_FOR_EACH(NumberRoots)
STRAKE_FOR_EACH_GROUP(JoinAggregates<false>)
STRAKE_FOR_EACH_GROUP(JoinAggregates<true>)

STRAKE_FOR_EACH_GROUP(ChooseAggregates)
STRAKE_FOR_EACH(ListChosenAggregates)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, FollowPhases)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, SmoothScalarProlongator)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, SmoothBlockProlongator)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, WeighRestriction)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, FactorGrams)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, DivideByFactors)

STRAKE_FOR_EACH_GROUP(DistinctColumns<AggregateTerms>)

}  // namespace strake::detail::cuda
