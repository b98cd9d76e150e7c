// The table of kernels that prepare, move and invert the levels of multigrid on the GPU.
#include "kernels/amg/balancing.hpp"
#include "kernels/amg/coarsest.hpp"
#include "kernels/amg/finest.hpp"
#include "kernels/amg/transposing.hpp"
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/group_driver.cuh"

namespace strake::detail::cuda {

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_GROUP, JoinBlocks)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, ScatterIntoNodes)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, ArrangeModes)

STRAKE_FOR_EACH(GatherWords)
STRAKE_FOR_EACH(MarkForeign)
STRAKE_FOR_EACH(KeepMarked)
STRAKE_FOR_EACH(NumberLocally)
STRAKE_FOR_EACH(Renumber)
STRAKE_FOR_EACH(MarkUsedGhosts)
STRAKE_FOR_EACH_GROUP(LendColumns)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, LendValues)

STRAKE_FOR_EACH(ListCrossings)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, GatherAdjoint)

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
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MirrorValues)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MatchRowSums)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, ChooseScales)

STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, ScatterDensely)
STRAKE_FOR_EACH(EstimateNoise)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, EliminateDensely)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, TakeDenseRows)
STRAKE_WIDE_SCALARS(STRAKE_REDUCE, CountSensitiveRows)

}  // namespace strake::detail::cuda
