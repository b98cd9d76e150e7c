// The main program of strake-tests. STRAKE_TEST_DEVICE and STRAKE_TEST_TRANSPORT choose where it
// runs. Without that device it exits as skipped, or fails if STRAKE_REQUIRE_GPU is 1.
#include "tests/support/world.hpp"

#include <zlib.h>

#include <cstdio>

namespace strake::test {
namespace {

/// The conventional exit status of a skipped test.
constexpr int kSkipped = 77;

struct World {
  Context context{MPI_COMM_WORLD, context_options()};
  std::filesystem::path folder;
};

World* world = nullptr;

/// Ranks other than 0 print only their failures.
class FailurePrinter final : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::printf("rank %d, %s:%d: %s\n", context().rank(), result.file_name(), result.line_number(),
                result.message());
  }
};

int run_tests() {
  World made;
  world = &made;
  device().poison_new_memory();
  made.folder = comm().broadcast(comm().rank() == 0 ? make_scratch_folder().string() : "");
  if (comm().rank() != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  const bool failed =
      RUN_ALL_TESTS() != 0 || testing::UnitTest::GetInstance()->test_to_run_count() == 0;
  const bool any_failed = comm().any(failed);
  if (comm().rank() == 0) std::filesystem::remove_all(made.folder);
  world = nullptr;
  return any_failed ? 1 : 0;
}

}  // namespace

const Context& context() { return world->context; }

Options context_options() {
  return Options()
      .set("device", environment("STRAKE_TEST_DEVICE", "cpu"))
      .set("transport", environment("STRAKE_TEST_TRANSPORT", "mpi"))
      .set("peer_timeout", environment("STRAKE_TEST_PEER_TIMEOUT", "120"));
}

std::string scratch_path(const std::string& name) {
  comm().check_errors();
  return (world->folder / name).string();
}

std::string write_file(const std::string& name, const std::string& text) {
  std::string path = scratch_path(name);
  if (comm().rank() == 0) {
    gzFile file = gzopen(path.c_str(), name.ends_with(".gz") ? "w1" : "wT");
    EXPECT_EQ(gzfwrite(text.data(), 1, text.size(), file), text.size());
    EXPECT_EQ(gzclose(file), Z_OK);
  }
  comm().check_errors();
  return path;
}

}  // namespace strake::test

int main(int argc, char** argv) {
  using namespace strake::test;
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
  testing::InitGoogleTest(&argc, argv);
  int status = 1;
  try {
    status = run_tests();
  } catch (const strake::Error& error) {
    std::printf("%s\n", error.what());
    const bool may_skip = environment("STRAKE_REQUIRE_GPU", "0") != "1";
    if (error.code() == strake::ErrorCode::unavailable && may_skip) status = kSkipped;
  } catch (const std::exception& error) {
    std::printf("%s\n", error.what());
  }
  MPI_Finalize();
  return status;
}
