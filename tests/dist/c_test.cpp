// The C interface.
#include <strake/strake.h>

#include "tests/support/convert.hpp"

namespace strake::test {
namespace {

class CInterface : public testing::Test {
 protected:
  CInterface() {
    EXPECT_EQ(strake_options_create(&options), STRAKE_OK);
    for (const char* name : {"device", "transport", "peer_timeout"})
      EXPECT_EQ(strake_options_set(options, name, context_options().get(name).c_str()), STRAKE_OK);
    EXPECT_EQ(strake_options_set(options, "batch", "1"), STRAKE_OK);
    EXPECT_EQ(strake_context_create(MPI_COMM_WORLD, options, &on), STRAKE_OK);
    EXPECT_EQ(make_matrix(STRAKE_DOUBLE, STRAKE_INT64, own.values.data(), &matrix), STRAKE_OK);
    EXPECT_EQ(strake_solver_create(matrix, options, &solver), STRAKE_OK);
  }
  ~CInterface() override {
    strake_context_destroy(on);
    strake_matrix_destroy(matrix);
    strake_solver_destroy(solver);
    strake_options_destroy(options);
  }

  strake_status make_matrix(int scalar, int index, const void* values,
                            strake_matrix** place) const {
    return strake_matrix_from_csr(on, scalar, STRAKE_HOST, index, 0, rows, 12,
                                  std::ssize(own.values), own.offsets.data(), own.columns.data(),
                                  values, place);
  }
  strake_status solve(strake_solver* with) {
    x.assign(rows, 0);
    return strake_solve(with, STRAKE_DOUBLE, STRAKE_HOST, 1, rows, b.data(), rows, x.data());
  }
  void expect_solves(const Reference& system) {
    EXPECT_EQ(solve(solver), STRAKE_OK) << strake_message();
    EXPECT_LE(system.residual(Column(12, 1), gather(exact(x))), 1e-8);
  }
  static void expect_shared(strake_status status, strake_status expected, const char* cause) {
    const std::string message = strake_message();
    EXPECT_EQ(status, expected) << cause;
    EXPECT_CONTAINS(message, cause);
    EXPECT_EQ(team().broadcast(message), message);
  }

  Reference a = tridiagonal(12, -1, 64, -1);
  Partition split = Partition::even(12, team().size());
  Count rows = split.size(team().rank());
  Rows<double> own{a, split.first(team().rank()), split.end(team().rank())};
  std::vector<double> b = std::vector<double>(rows, 1);
  std::vector<double> x;
  bool is_odd = team().rank() == 0;
  strake_options* options = nullptr;
  strake_context* on = nullptr;
  strake_matrix* matrix = nullptr;
  strake_solver* solver = nullptr;
};

TEST_F(CInterface, SolvesReportsAndTakesNewValues) {
  EXPECT_EQ(strake_context_device(on), context().device());
  EXPECT_EQ(strake_version(), version());
  expect_solves(a);
  double residual = 1;
  const char* json = nullptr;
  EXPECT_EQ(strake_solver_report(solver, nullptr, &residual, &json), STRAKE_OK);
  EXPECT_NEAR(residual, a.residual(Column(12, 1), gather(exact(x))), 1e-14);
  EXPECT_CONTAINS(json, R"("status": "converged")");
  for (double& value : own.values) value *= 2;
  EXPECT_EQ(strake_matrix_set_values(matrix, STRAKE_DOUBLE, STRAKE_HOST, std::ssize(own.values),
                                     own.values.data()),
            STRAKE_OK);
  expect_solves(a.scaled(2));
  EXPECT_EQ(strake_precondition(solver, STRAKE_DOUBLE, STRAKE_HOST, 1, rows, b.data(), x.data()),
            STRAKE_OK);
  EXPECT_EQ(x, std::vector<double>(rows, 1.0 / 128));
}

TEST_F(CInterface, OneRanksBadArgumentIsEveryRanksError) {
  strake_matrix* made = matrix;
  const double* values = own.values.data();
  expect_shared(make_matrix(STRAKE_DOUBLE, STRAKE_INT64, is_odd ? nullptr : values, &made),
                STRAKE_INVALID_ARGUMENT, "values is a null pointer");
  EXPECT_EQ(made, nullptr);
  expect_shared(make_matrix(STRAKE_DOUBLE, STRAKE_INT64, values, is_odd ? nullptr : &made),
                STRAKE_INVALID_ARGUMENT, "the place for the new handle is a null pointer");
  expect_shared(make_matrix(is_odd ? +STRAKE_HOST : STRAKE_DOUBLE, STRAKE_INT64, values, &made),
                STRAKE_INVALID_ARGUMENT, "is not a strake_scalar");
  expect_shared(make_matrix(STRAKE_DOUBLE, is_odd ? 64 : STRAKE_INT64, values, &made),
                STRAKE_INVALID_ARGUMENT, "64 is neither");
  expect_shared(strake_solve(solver, is_odd ? STRAKE_FLOAT : STRAKE_DOUBLE, STRAKE_HOST, 1, rows,
                             b.data(), rows, b.data()),
                STRAKE_INVALID_ARGUMENT, "must be double");
  expect_shared(solve(nullptr), STRAKE_INVALID_ARGUMENT, "the handle is a null pointer");
  expect_shared(strake_options_set(options, "rtoll", "1"), STRAKE_INVALID_ARGUMENT, "'rtol'");
  expect_shared(strake_options_set(options, "rtol", nullptr), STRAKE_INVALID_ARGUMENT, "null");
  expect_solves(a);
}

TEST_F(CInterface, CallsOutOfOrderAreRefused) {
  expect_shared(strake_solver_report(solver, nullptr, nullptr, nullptr), STRAKE_INVALID_ARGUMENT,
                "no solve");
  EXPECT_EQ(strake_solver_set_up(solver), STRAKE_OK);
  expect_shared(
      strake_solver_set_near_nullspace(solver, STRAKE_DOUBLE, STRAKE_HOST, 1, rows, b.data()),
      STRAKE_INVALID_ARGUMENT, "before the solver is set up");
  if (team().size() > 1) {
    expect_shared(is_odd ? strake_solver_set_up(solver) : solve(solver), STRAKE_INVALID_ARGUMENT,
                  "disagree on the call");
    strake_solver* other = nullptr;
    EXPECT_EQ(strake_options_set(options, "rtol", is_odd ? "1e-3" : "1e-4"), STRAKE_OK);
    EXPECT_EQ(strake_solver_create(matrix, options, &other), STRAKE_OK);
    expect_shared(solve(other), STRAKE_INVALID_ARGUMENT, "disagree on the options");
    strake_solver_destroy(other);
  }
  expect_solves(a);
}

TEST_F(CInterface, CallbacksStopOrFailASolve) {
  int answer = is_odd ? 1 : 0;
  const strake_monitor monitor = [](void* user, int64_t, double) {
    return *static_cast<int*>(user);
  };
  EXPECT_EQ(strake_solver_set_monitor(solver, monitor, &answer), STRAKE_OK);
  expect_shared(solve(solver), STRAKE_NOT_CONVERGED, "interrupted");
  answer = is_odd ? -3 : 0;
  expect_shared(solve(solver), STRAKE_CALLBACK, "the monitor failed: it returned -3");
  answer = 0;
  expect_solves(a);

  const strake_apply twice = [](void* user, const void* in, void* out) {
    for (Count i = 0; i < *static_cast<Count*>(user); ++i)
      static_cast<double*>(out)[i] = 2 * static_cast<const double*>(in)[i];
    return 0;
  };
  strake_solver* free = nullptr;
  EXPECT_EQ(strake_solver_create_matrix_free(on, STRAKE_DOUBLE, STRAKE_HOST, rows, twice, &rows,
                                             nullptr, &free),
            STRAKE_OK);
  EXPECT_EQ(solve(free), STRAKE_OK);
  EXPECT_EQ(x, std::vector<double>(rows, 0.5));
  strake_solver_destroy(free);
}

}  // namespace
}  // namespace strake::test
