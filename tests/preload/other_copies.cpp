// Stands for a program that has brought its own MUMPS and Scotch, which Strake must not call.
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void dmumps_c() { std::abort(); }
extern "C" void SCOTCH_graphInit() { std::abort(); }
// NOLINTEND(readability-identifier-naming)
