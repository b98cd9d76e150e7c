#include <fmt/format.h>

#include "ksp.hpp"
#include "pc.hpp"
#include "settings.hpp"

namespace strake::petsc {
namespace {

std::string build_in_words(PetscInt major, PetscInt minor, bool is_complex, std::size_t real_bytes,
                           std::size_t index_bytes) {
  return fmt::format("PETSc {}.{} with {} {}-bit scalars and {}-bit indices", major, minor,
                     is_complex ? "complex" : "real", 8 * real_bytes, 8 * index_bytes);
}

std::string build_of_program() {
  // Zeroed 64-bit integers can be read whichever width the program's PETSc writes to them.
  std::array<std::int64_t, 2> version{};
  check(PetscGetVersionNumber(reinterpret_cast<PetscInt*>(version.data()),
                              reinterpret_cast<PetscInt*>(&version[1]), nullptr, nullptr));
  const auto bytes_of = [](const char* name) {
    PetscDataType type = PETSC_DATATYPE_UNKNOWN;
    PetscBool is_known = PETSC_FALSE;
    std::size_t bytes = 0;
    check(PetscDataTypeFromString(name, &type, &is_known));
    check(PetscDataTypeGetSize(type, &bytes));
    return bytes;
  };
  return build_in_words(static_cast<PetscInt>(version[0]), static_cast<PetscInt>(version[1]),
                        bytes_of("scalar") > bytes_of("real"), bytes_of("real"), bytes_of("int"));
}

/// The plug-in reaches into PETSc's objects, whose layout differs between builds.
void require_same_petsc() {
  const std::string own =
      build_in_words(PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PetscDefined(USE_COMPLEX),
                     sizeof(PetscReal), sizeof(PetscInt));
  // Python keeps its PETSc to itself. If that is another, the plug-in's own has not been started.
  const bool is_started = PETSC_COMM_WORLD != MPI_COMM_NULL;
  const std::string running = is_started ? build_of_program() : "another build of PETSc";
  if (running == own) return;
  throw Error(
      ErrorCode::unavailable,
      fmt::format("the plug-in was built for {}, but the program runs {}; build Strake with "
                  "PETSC_DIR set to the program's",
                  own, running));
}

}  // namespace
}  // namespace strake::petsc

/// PETSc derives this name from that of the library.
// NOLINTNEXTLINE(readability-identifier-naming)
PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_strake_petsc() {
  using namespace strake::petsc;
  return guarded(MPI_COMM_SELF, [] {
    require_same_petsc();
    check(KSPRegister(kTypeName, create_ksp));
    check(PCRegister(kTypeName, create_pc));
    for (const std::string& type : replaced_ksp_types())
      check(KSPRegister(type.c_str(), create_ksp));
  });
}
