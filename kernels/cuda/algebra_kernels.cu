// The table of the distributed sparse algebra's kernels on the GPU.
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/entry_driver.cuh"
#include "kernels/cuda/group_driver.cuh"
#include "kernels/sparse/ghost_rows.hpp"
#include "kernels/sparse/node_rows.hpp"
#include "kernels/sparse/node_splitting.hpp"
#include "kernels/sparse/product_sorting.hpp"
#include "kernels/sparse/product_values.hpp"
#include "kernels/sparse/rearranging.hpp"
#include "kernels/sparse/scalar_product_values.hpp"
#include "kernels/sparse/transposing.hpp"

namespace strake::detail::cuda {

STRAKE_FOR_EACH(JoinOffsets)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_ENTRY, JoinBlock)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, ScatterIntoNodes)

STRAKE_FOR_EACH(CountGhostEntries)
STRAKE_FOR_EACH(SubtractOffsets)
STRAKE_FOR_EACH_ENTRY(TakePartColumns)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, TakePartValues)
STRAKE_FOR_EACH(MarkNonemptyRows)
STRAKE_FOR_EACH_GROUP(ExpandNodes)

STRAKE_FOR_EACH(MarkForeign)
STRAKE_FOR_EACH(KeepMarked)
STRAKE_FOR_EACH(NumberLocally)
STRAKE_FOR_EACH(Renumber)
STRAKE_FOR_EACH(CountFromStarts)
STRAKE_FOR_EACH(AddStart)
STRAKE_FOR_EACH(MarkUsedGhosts)

STRAKE_FOR_EACH(MeasureSentRows)
STRAKE_FOR_EACH(ShiftOffsets)
STRAKE_FOR_EACH_GROUP(PackRowColumns)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, PackRowValues)

STRAKE_FOR_EACH(ListCrossings)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, GatherAdjoint)

STRAKE_FOR_EACH_GROUP(DistinctColumns<ProductTerms>)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MultiplyScalars)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MultiplySolids)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_GROUP, MultiplyBlocks)
STRAKE_FOR_EACH_GROUP(MultiplySolidByModes)
STRAKE_FOR_EACH_GROUP(RestrictSolidToModes)
STRAKE_FOR_EACH_GROUP(MultiplyModes)

STRAKE_REDUCE(CountOutlyingRows)
STRAKE_FOR_EACH_ENTRY(CountTerms)
STRAKE_FOR_EACH(FindBatches)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH_ENTRY, ExpandTerms)
STRAKE_FOR_EACH(MarkTermRuns)
STRAKE_FOR_EACH(KeepTermRuns)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, SumTermRuns)

STRAKE_FOR_EACH_ENTRY(MapEntries)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, GatherJoined)
STRAKE_FOR_EACH_ENTRY(KeysOfEntries)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, AddScattered)

}  // namespace strake::detail::cuda
