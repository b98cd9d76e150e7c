// Tests the program in surroundings that fail it, which preloaded libraries stand for.
#include "tests/launch/program.hpp"

namespace strake::test {
namespace {

class Surroundings : public Program {
 protected:
  /// Runs strake with a library of tests/preload, and with some variables set.
  [[nodiscard]] Ran with(const std::string& library, const std::string& settings,
                         const std::string& arguments, int ranks = 1) const {
    return shell(fmt::format("{}env LD_PRELOAD='{}/lib{}.so' {} strake {}",
                             ranks > 1 ? mpirun(ranks) : "", STRAKE_PRELOADS, library, settings,
                             arguments));
  }
};

TEST_F(Surroundings, AnotherCopyOfMumpsIsNeverCalled) {
  if (strake("solve laplace2d:9 --method direct --device cpu").status != 0)
    GTEST_SKIP() << "this build has no MUMPS";
  const Ran named = with("other_copies", "", "solve laplace2d:9 --method direct --device cpu");
  EXPECT_EQ(named.status, 3);
  EXPECT_CONTAINS(named.err, "the program has loaded another copy");
  // This matrix would otherwise be factorised.
  write("a.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 1\n2 3 2\n3 1 4\n");
  EXPECT_EQ(with("other_copies", "", "solve a.mtx --device cpu", 2).status, 0);
}

}  // namespace
}  // namespace strake::test
