// Holds the counts of collectives that decide how the solvers scale.
#include "tests/launch/program.hpp"

namespace strake::test {
namespace {

class Traffic : public Program {
 protected:
  [[nodiscard]] nlohmann::json counts(const std::string& arguments) const {
    const Ran ran = shell(mpirun(4) + "strake-bench scale --device cpu --json " + arguments);
    EXPECT_EQ(ran.status, 0) << ran.err;
    return ran.json().at("rows").at(0);
  }
};

TEST_F(Traffic, ASetUpOfFourLevelsTakesAtMostAHundredCollectives) {
  const nlohmann::json found = counts("poisson7:64 --partition rows");
  EXPECT_EQ(found.at("levels"), 4);
  EXPECT_LE(found.at("setup_collectives").get<double>(), 100);
}

TEST_F(Traffic, AStepOfGmresTakesNoMoreSumsThanTheTwoOfCg) {
  const auto in_a_step = [&](const std::string& method) {
    return counts("poisson7:12 --precond jacobi --method " + method)
        .at("step_collectives")
        .get<double>();
  };
  EXPECT_LE(in_a_step("gmres"), in_a_step("cg"));
}

}  // namespace
}  // namespace strake::test
