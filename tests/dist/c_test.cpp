// The C interface.
#include <strake/strake.h>

#include <thread>

#include "dist/runtime/set_up_watch.hpp"
#include "tests/support/convert.hpp"
#include "tests/support/staggered_grids.hpp"

namespace strake::test {
namespace {

/// A callback that multiplies by a matrix of which every rank has a copy.
struct DenseOperator {
  static int apply(void* user, const void* in, void* out) {
    const auto& self = *static_cast<const DenseOperator*>(user);
    const Count first = self.split.first(comm().rank());
    const Count rows = self.split.size(comm().rank());
    const auto* x = static_cast<const double*>(in);
    const Column y = self.matrix.times(gather(exact(std::vector<double>(x, x + rows))));
    for (Count i = 0; i < rows; ++i)
      static_cast<double*>(out)[i] = static_cast<double>(y[first + i].real());
    return 0;
  }

  Reference matrix;
  Partition split;
};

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
  strake_status solve_with(const char* name, const char* value) {
    strake_options* overrides = nullptr;
    EXPECT_EQ(strake_options_create(&overrides), STRAKE_OK);
    EXPECT_EQ(strake_options_set(overrides, name, value), STRAKE_OK);
    x.assign(rows, 0);
    const strake_status status = strake_solve_with(solver, overrides, STRAKE_DOUBLE, STRAKE_HOST, 1,
                                                   rows, b.data(), rows, x.data());
    strake_options_destroy(overrides);
    return status;
  }
  void set_values(strake_matrix* of, const Reference& values) const {
    const Rows<double> part(values, split.first(comm().rank()), split.end(comm().rank()));
    EXPECT_EQ(strake_matrix_set_values(of, STRAKE_DOUBLE, STRAKE_HOST, std::ssize(part.values),
                                       part.values.data()),
              STRAKE_OK);
  }
  /// Replaces the solver by a matrix-free one.
  void use_operator(Reference values) {
    product.matrix = std::move(values);
    strake_solver_destroy(solver);
    EXPECT_EQ(strake_solver_create_matrix_free(on, STRAKE_DOUBLE, STRAKE_HOST, rows,
                                               DenseOperator::apply, &product, options, &solver),
              STRAKE_OK);
  }
  void expect_solves(const Reference& system) {
    EXPECT_EQ(solve(solver), STRAKE_OK) << strake_message();
    EXPECT_LE(system.residual(Column(12, 1), gather(exact(x))), 1e-8);
  }
  static void expect_shared(strake_status status, strake_status expected, const char* cause) {
    const std::string message = strake_message();
    EXPECT_EQ(status, expected) << cause;
    EXPECT_CONTAINS(message, cause);
    EXPECT_EQ(comm().broadcast(message), message);
  }

  Reference a = tridiagonal(12, -1, 64, -1);
  Partition split = Partition::even(12, comm().size());
  Count rows = split.size(comm().rank());
  Rows<double> own{a, split.first(comm().rank()), split.end(comm().rank())};
  std::vector<double> b = std::vector<double>(rows, 1);
  std::vector<double> x;
  DenseOperator product{a, split};
  bool is_odd = comm().rank() == 0;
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
  if (comm().size() > 1) {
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

TEST_F(CInterface, AStopCheckStopsOrFailsASetUp) {
  // The set-up probes the preconditioner, whose next call lasts until a look is due.
  struct SlowIdentity {
    Count rows;
    bool is_slow;
  } identity{rows, true};
  const strake_apply apply = [](void* user, const void* in, void* out) {
    auto& self = *static_cast<SlowIdentity*>(user);
    if (std::exchange(self.is_slow, false))
      std::this_thread::sleep_for(std::chrono::duration<double>(2 * kSecondsBetweenLooks));
    std::copy_n(static_cast<const double*>(in), self.rows, static_cast<double*>(out));
    return 0;
  };
  EXPECT_EQ(strake_solver_set_preconditioner(solver, STRAKE_HOST, apply, &identity), STRAKE_OK);
  int answer = is_odd ? 1 : 0;
  const strake_stop_check stops = [](void* user) { return *static_cast<int*>(user); };
  EXPECT_EQ(strake_solver_set_stop_check(solver, stops, &answer), STRAKE_OK);
  expect_shared(strake_solver_set_up(solver), STRAKE_NOT_CONVERGED, "interrupted");

  answer = is_odd ? -3 : 0;
  identity.is_slow = true;
  expect_shared(solve(solver), STRAKE_CALLBACK, "the stop check failed: it returned -3");

  EXPECT_EQ(strake_solver_set_stop_check(solver, nullptr, nullptr), STRAKE_OK);
  identity.is_slow = true;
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

TEST_F(CInterface, AFailedSolveLeavesNoReport) {
  expect_solves(a);
  double backward_error = -1;
  double estimate = -1;
  const char* json = nullptr;
  EXPECT_EQ(strake_solver_accuracy(solver, &backward_error, &estimate), STRAKE_OK);
  EXPECT_EQ(strake_solver_report(solver, nullptr, nullptr, &json), STRAKE_OK);
  const auto number_of = [text = std::string(json)](const std::string& key) {
    const std::string rest = text.substr(text.find('"' + key) + key.size() + 4);
    return rest.starts_with("null") ? -2 : std::stod(rest);
  };
  EXPECT_EQ(backward_error, number_of("backward_error"));
  EXPECT_EQ(std::isnan(estimate) ? -2 : estimate, number_of("error_estimate"));

  if (is_odd) b[0] = NAN;
  expect_shared(solve(solver), STRAKE_INVALID_INPUT, "row 1 of the right-hand side is NaN");
  expect_shared(strake_solver_report(solver, nullptr, nullptr, &json), STRAKE_INVALID_ARGUMENT,
                "no solve");
  expect_shared(strake_solver_accuracy(solver, nullptr, nullptr), STRAKE_INVALID_ARGUMENT,
                "no solve");
}

TEST_F(CInterface, ASingleSolverIsJudgedOnDoubles) {
  strake_matrix* single = nullptr;
  strake_solver* rounding = nullptr;
  EXPECT_EQ(strake_matrix_to_single(matrix, &single), STRAKE_OK);
  EXPECT_EQ(strake_solver_create(single, options, &rounding), STRAKE_OK);
  for (double& value : own.values) value /= 3;
  EXPECT_EQ(strake_matrix_set_values(single, STRAKE_DOUBLE, STRAKE_HOST, std::ssize(own.values),
                                     own.values.data()),
            STRAKE_OK);
  EXPECT_EQ(solve(rounding), STRAKE_OK);
  double residual = 1;
  EXPECT_EQ(strake_solver_report(rounding, nullptr, &residual, nullptr), STRAKE_OK);
  EXPECT_NEAR(residual, a.scaled(1 / 3.0L).residual(Column(12, 1), gather(exact(x))), 1e-13);
  b.assign(rows, 1e-55);
  EXPECT_EQ(solve(rounding), STRAKE_NOT_CONVERGED);
  strake_solver_destroy(rounding);
  strake_matrix_destroy(single);
}

TEST_F(CInterface, TheStopReasonFollowsTheOverridesOfEachSolve) {
  strake_stop_reason reason = STRAKE_STOP_BREAKDOWN;
  EXPECT_EQ(solve_with("max_iterations", "1"), STRAKE_NOT_CONVERGED);
  EXPECT_EQ(strake_solver_stop_reason(solver, &reason), STRAKE_OK);
  EXPECT_EQ(reason, STRAKE_STOP_ITERATION_LIMIT);
  expect_solves(a);
  EXPECT_EQ(strake_solver_stop_reason(solver, &reason), STRAKE_OK);
  EXPECT_EQ(reason, STRAKE_STOP_CONVERGED);
}

TEST_F(CInterface, ThereIsNoStopReasonBeforeASolve) {
  strake_stop_reason reason = STRAKE_STOP_BREAKDOWN;
  expect_shared(strake_solver_stop_reason(solver, &reason), STRAKE_INVALID_ARGUMENT, "no solve");
}

TEST_F(CInterface, AnOverrideOfTheSetUpIsRefused) {
  expect_shared(solve_with("method", "gmres"), STRAKE_INVALID_ARGUMENT, "method");
}

TEST_F(CInterface, TheOverrideOpSolvesWithTheTranspose) {
  set_values(matrix, tridiagonal(12, -1, 64, -9));
  EXPECT_EQ(solve_with("op", "t"), STRAKE_OK) << strake_message();
  EXPECT_LE(tridiagonal(12, -9, 64, -1).residual(Column(12, 1), gather(exact(x))), 1e-8);
}

TEST_F(CInterface, AMatrixFreeSolverTransposesThroughItsAdjoint) {
  use_operator(tridiagonal(12, -1, 64, -9));
  DenseOperator adjoint{tridiagonal(12, -9, 64, -1), split};
  EXPECT_EQ(strake_solver_set_product_adjoint(solver, DenseOperator::apply, &adjoint), STRAKE_OK);
  EXPECT_EQ(solve_with("op", "t"), STRAKE_OK) << strake_message();
  EXPECT_LE(adjoint.matrix.residual(Column(12, 1), gather(exact(x))), 1e-8);
}

TEST_F(CInterface, AnAdjointWithoutItsCallbackIsRefused) {
  expect_shared(strake_solver_set_product_adjoint(solver, DenseOperator::apply, &product),
                STRAKE_INVALID_ARGUMENT, "matrix-free");
  expect_shared(strake_solver_set_preconditioner_adjoint(solver, DenseOperator::apply, &product),
                STRAKE_INVALID_ARGUMENT, "set the preconditioner before");
}

TEST_F(CInterface, AMatrixFreeSolverIsPreconditionedFromAMatrix) {
  EXPECT_EQ(strake_options_set(options, "precond", "jacobi"), STRAKE_OK);
  use_operator(a.scaled(3));
  EXPECT_EQ(strake_solver_set_precond_matrix(solver, matrix), STRAKE_OK);
  expect_solves(a.scaled(3));
  EXPECT_EQ(strake_precondition(solver, STRAKE_DOUBLE, STRAKE_HOST, 1, rows, b.data(), x.data()),
            STRAKE_OK);
  EXPECT_EQ(x, std::vector<double>(rows, 1.0 / 64));
}

TEST_F(CInterface, OneRanksNullPrecondMatrixIsEveryRanksError) {
  expect_shared(strake_solver_set_precond_matrix(solver, is_odd ? nullptr : matrix),
                STRAKE_INVALID_ARGUMENT, "the preconditioning matrix is a null pointer");
}

TEST_F(CInterface, ANullVectorIsProjectedOutOfTheSystem) {
  Reference neumann = tridiagonal(12, -1, 2, -1);
  neumann.at(0, 0) = neumann.at(11, 11) = 1;
  set_values(matrix, neumann);
  EXPECT_EQ(strake_solver_set_nullspace(solver, STRAKE_DOUBLE, STRAKE_HOST, 1, rows, b.data()),
            STRAKE_OK);
  // A takes x_i = i − 5.5 to (−1, 0, …, 0, 1), and b is that plus the null vector.
  if (comm().rank() == 0) b.front() -= 1;
  if (split.end(comm().rank()) == 12 && rows > 0) b.back() += 1;
  EXPECT_EQ(solve(solver), STRAKE_OK) << strake_message();
  for (Count i = 0; i < rows; ++i)
    EXPECT_NEAR(x[i], static_cast<double>(split.first(comm().rank()) + i) - 5.5, 1e-4);
}

TEST_F(CInterface, ThePreconditionerIsAppliedInStreamOrder) {
  detail::Device& device = Access::state(context()).device();
  Buffer<double> from(device, rows);
  Buffer<double> to(device, rows);
  device.transfer(from.data(), b.data(), from.bytes());
  device.wait();
  // The first call sets the solver up, and the second only enqueues.
  EXPECT_EQ(strake_precondition_async(solver, STRAKE_DOUBLE, 1, rows, from.data(), to.data()),
            STRAKE_OK);
  EXPECT_EQ(strake_precondition_async(solver, STRAKE_DOUBLE, 1, rows, to.data(), from.data()),
            STRAKE_OK);
  // This call follows both, and returns when its own work is done.
  EXPECT_EQ(
      strake_precondition(solver, STRAKE_DOUBLE, STRAKE_DEVICE, 1, rows, from.data(), to.data()),
      STRAKE_OK);
  x.resize(rows);
  device.transfer(x.data(), to.data(), to.bytes());
  EXPECT_EQ(x, std::vector<double>(rows, 1.0 / (64 * 64 * 64)));
}

/// A monitor and an identity that first call `meddle`.
struct Meddler {
  static int monitor(void* user, int64_t /*iteration*/, double /*residual*/) {
    static_cast<Meddler*>(user)->meddle();
    return 0;
  }
  static int identity(void* user, const void* in, void* out) {
    std::memcpy(out, in, static_cast<Meddler*>(user)->rows * sizeof(double));
    return monitor(user, 0, 0);
  }

  Count rows;
  std::function<void()> meddle;
};

TEST_F(CInterface, CallbacksCannotEnterTheirSolverOrChangeItsMatrix) {
  int calls = 0;
  Meddler meddler{rows, [&] {
                    if (!is_odd) return;
                    ++calls;
                    EXPECT_EQ(strake_solve(solver, STRAKE_DOUBLE, STRAKE_HOST, 1, rows, b.data(),
                                           rows, b.data()),
                              STRAKE_INVALID_ARGUMENT);
                    EXPECT_EQ(strake_solver_set_up(solver), STRAKE_INVALID_ARGUMENT);
                    EXPECT_EQ(strake_matrix_set_values(matrix, STRAKE_DOUBLE, STRAKE_HOST,
                                                       std::ssize(own.values), own.values.data()),
                              STRAKE_INVALID_ARGUMENT);
                    EXPECT_CONTAINS(strake_message(), "a callback of its own solver");
                  }};
  EXPECT_EQ(strake_solver_set_preconditioner(solver, STRAKE_HOST, Meddler::identity, &meddler),
            STRAKE_OK);
  EXPECT_EQ(strake_solver_set_monitor(solver, Meddler::monitor, &meddler), STRAKE_OK);
  expect_solves(a);
  EXPECT_EQ(calls > 0, is_odd);
}

TEST_F(CInterface, ACallbackMayDestroyEverything) {
  strake_solver* doomed = nullptr;
  int calls = 0;
  Meddler meddler{rows, [&] {
                    ++calls;
                    strake_solver_destroy(doomed);
                  }};
  EXPECT_EQ(strake_solver_create_matrix_free(on, STRAKE_DOUBLE, STRAKE_HOST, rows,
                                             Meddler::identity, &meddler, nullptr, &doomed),
            STRAKE_OK);
  expect_shared(strake_solver_set_up(doomed), STRAKE_CALLBACK, "destroyed by its own callback");

  meddler.meddle = [&] {
    ++calls;
    strake_solver_destroy(std::exchange(solver, nullptr));
    strake_matrix_destroy(std::exchange(matrix, nullptr));
    strake_context_destroy(std::exchange(on, nullptr));
  };
  EXPECT_EQ(strake_solver_set_monitor(solver, Meddler::monitor, &meddler), STRAKE_OK);
  expect_shared(solve(solver), STRAKE_CALLBACK, "destroyed by its own callback");
  EXPECT_EQ(calls, 2);
}

class CCoupled : public CInterface {
 protected:
  using Owned = std::unique_ptr<strake_matrix, decltype(&strake_matrix_destroy)>;

  [[nodiscard]] Owned matrix_of(const Reference& whole, Count first, Count end) const {
    const Rows<double> part(whole, first, end);
    strake_matrix* made = nullptr;
    EXPECT_EQ(strake_matrix_from_csr(on, STRAKE_DOUBLE, STRAKE_HOST, STRAKE_INT64, 0, end - first,
                                     whole.cols, std::ssize(part.values), part.offsets.data(),
                                     part.columns.data(), part.values.data(), &made),
              STRAKE_OK);
    return {made, strake_matrix_destroy};
  }
  [[nodiscard]] Owned on_first_rank(const Reference& whole) const {
    return matrix_of(whole, 0, is_odd ? whole.size() : 0);
  }
  /// Replaces the matrix and the solver.
  void use(const Reference& whole) {
    a = whole;
    split = Partition::even(a.size(), comm().size());
    rows = split.size(comm().rank());
    b.assign(rows, 1);
    strake_solver_destroy(solver);
    strake_matrix_destroy(matrix);
    matrix = matrix_of(a, split.first(comm().rank()), split.end(comm().rank())).release();
    EXPECT_EQ(strake_solver_create(matrix, options, &solver), STRAKE_OK);
  }
  [[nodiscard]] std::vector<std::int32_t> stokes_fields() const {
    std::vector<std::int32_t> fields(rows);
    for (Count i = 0; i < rows; ++i) fields[i] = split.first(comm().rank()) + i < 32 ? 0 : 1;
    return fields;
  }
  void expect_solved_by(const std::string& precond) {
    ASSERT_EQ(solve(solver), STRAKE_OK) << strake_message();
    EXPECT_LE(relative_error(gather(exact(x)), a.solve(Column(a.size(), 1))), 1e-5);
    const char* json = nullptr;
    ASSERT_EQ(strake_solver_report(solver, nullptr, nullptr, &json), STRAKE_OK);
    EXPECT_CONTAINS(json, R"("precond": ")" + precond);
  }
};

TEST_F(CCoupled, FieldsAndASchurMatrixNeedNotOutliveTheirCalls) {
  use(staggered_stokes(4));
  EXPECT_EQ(strake_solver_set_fields(solver, rows, stokes_fields().data()), STRAKE_OK);
  EXPECT_EQ(strake_solver_set_schur_matrix(solver, on_first_rank(tridiagonal(16, 1, 8, 1)).get()),
            STRAKE_OK);
  expect_solved_by("fieldsplit");
}

TEST_F(CCoupled, OneRankMayGiveTheGradientAndTheCoordinates) {
  const YeeGrid yee(4);
  use(yee.matrix);
  std::vector<double> vertices;
  for (const Count column : {0, 1}) {
    for (const auto& vertex : yee.vertices.rows)
      vertices.push_back(rounded<double>(vertex.at(column)));
  }
  EXPECT_EQ(strake_solver_set_gradient(solver, on_first_rank(yee.gradient).get()), STRAKE_OK);
  EXPECT_EQ(strake_solver_set_coordinates(solver, STRAKE_HOST, 2, is_odd ? 25 : 0,
                                          is_odd ? vertices.data() : nullptr),
            STRAKE_OK);
  expect_solved_by("ams");
}

TEST_F(CCoupled, OneRanksBadSideDataIsEveryRanksError) {
  const std::vector<std::int32_t> fields(rows);
  expect_shared(strake_solver_set_fields(solver, rows, is_odd ? nullptr : fields.data()),
                STRAKE_INVALID_ARGUMENT, "fields is a null pointer");
  expect_shared(strake_solver_set_gradient(solver, is_odd ? nullptr : matrix),
                STRAKE_INVALID_ARGUMENT, "the gradient is a null pointer");
  expect_shared(strake_solver_set_coordinates(solver, STRAKE_HOST, is_odd ? 4 : 2, 0, nullptr),
                STRAKE_INVALID_ARGUMENT, "2 or 3 columns, not 4");
}

TEST_F(CCoupled, TooFewFieldsFailTheSetUpUntilTheyAreReplaced) {
  use(staggered_stokes(4));
  const std::vector<std::int32_t> fields = stokes_fields();
  EXPECT_EQ(strake_solver_set_fields(solver, is_odd ? rows - 1 : rows, fields.data()), STRAKE_OK);
  const strake_status status = strake_solver_set_up(solver);
  EXPECT_TRUE(status == STRAKE_INVALID_ARGUMENT || status == STRAKE_INVALID_INPUT) << status;
  EXPECT_EQ(strake_solver_set_fields(solver, rows, fields.data()), STRAKE_OK);
  expect_solved_by("fieldsplit");
}

TEST_F(CCoupled, FindsTheConstraintsOfASaddlePoint) {
  use(staggered_stokes(4));
  strake_structure found{};
  EXPECT_EQ(strake_find_structure(matrix, &found), STRAKE_OK);
  EXPECT_EQ(found.constraints, 16);
  EXPECT_EQ(found.constant_null_field, -1);
  expect_shared(strake_find_structure(matrix, is_odd ? nullptr : &found), STRAKE_INVALID_ARGUMENT,
                "null pointer");
}

}  // namespace
}  // namespace strake::test
