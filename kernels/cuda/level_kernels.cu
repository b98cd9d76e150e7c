// The table of kernels that scale and invert the levels of multigrid on the GPU.
#include "kernels/amg/coarsest.hpp"
#include "kernels/amg/coordinates.hpp"
#include "kernels/amg/near_nullspace.hpp"
#include "kernels/amg/scaling.hpp"
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/group_driver.cuh"

namespace strake::detail::cuda {

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, ArrangeModes)
STRAKE_FOR_EACH_GROUP(TakeTraces<2>)
STRAKE_FOR_EACH_GROUP(TakeTraces<3>)
STRAKE_REDUCE(CountNodeTraits)
STRAKE_FOR_EACH_GROUP(MultiplyRotationEnergy<2>)
STRAKE_FOR_EACH_GROUP(MultiplyRotationEnergy<3>)
STRAKE_FOR_EACH_GROUP(FindLaplacianEnergy<2>)
STRAKE_FOR_EACH_GROUP(FindLaplacianEnergy<3>)
STRAKE_FOR_EACH(ArrangeRigidBodyModes)

STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MeasureRows)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, MeasureDiagonals)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, WeighRows)
STRAKE_WIDE_SCALARS(STRAKE_REDUCE, SurveyRows)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, TakePhases)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, InverseRoots)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, RelaxTowardsNull)
STRAKE_REDUCE(SumChanges)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, FromReals)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, ReplaceZeros)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, RescaleValues)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, TakeAdjointValues)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MatchRowSums)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, ChooseScales)

STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, ScatterDensely)
STRAKE_FOR_EACH(EstimateNoise)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, EliminateDensely)
STRAKE_FOR_EACH(ListFullRows)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, TakeDenseRows)
STRAKE_WIDE_SCALARS(STRAKE_REDUCE, CountSensitiveRows)

}  // namespace strake::detail::cuda
