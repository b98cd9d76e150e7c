// The table of kernels that repartition a matrix on the GPU.
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/group_driver.cuh"
#include "kernels/partition/boxes.hpp"
#include "kernels/partition/moving_rows.hpp"
#include "kernels/partition/parts.hpp"

namespace strake::detail::cuda {

STRAKE_FOR_EACH(SampleDistances)
STRAKE_FOR_EACH(PlaceInBoxes)

STRAKE_FOR_EACH(ListAggregates)
STRAKE_FOR_EACH(InheritParts)
STRAKE_FOR_EACH_GROUP(PropagateParts)
STRAKE_FOR_EACH(GivePartsToRows)

STRAKE_FOR_EACH(NumberMovedRows)
STRAKE_FOR_EACH(CountMovedEntries)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, PackMovedEntries)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, CountNonzeros)

}  // namespace strake::detail::cuda
