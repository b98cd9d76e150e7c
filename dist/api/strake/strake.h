/** @file
 * Strake's C interface; docs/c.md is its guide.
 *
 * A call that takes or makes a context, a matrix or a solver is collective unless it says local,
 * and returns the same status on every rank. Its objects stay usable after a failure. The one
 * exception is a null handle to work on, which leaves no way to tell the other ranks. Arrays are
 * copied, or used only during the call. Null options stand for the defaults.
 *
 * A callback may use other objects. Its own solver refuses collective calls from it, and that
 * solver's matrix refuses new values. */
#ifndef STRAKE_STRAKE_H
#define STRAKE_STRAKE_H

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */
typedef enum strake_status {
  STRAKE_OK = 0,
  STRAKE_NOT_CONVERGED = 1, /**< x holds the best iterate. */
  STRAKE_INVALID_ARGUMENT = 2,
  STRAKE_INVALID_INPUT = 3,
  STRAKE_UNAVAILABLE = 4,
  STRAKE_OUT_OF_MEMORY = 5,
  STRAKE_IO = 6,
  STRAKE_DEVICE_FAILED = 7,
  STRAKE_COMMUNICATION = 8, /**< A rank is lost. Not every rank may see it: call MPI_Abort. */
  STRAKE_INTERNAL = 9,
  STRAKE_CALLBACK = 10
} strake_status;

/** Why a solve stopped. The values are those of strake::Status. */
typedef enum strake_stop_reason {
  STRAKE_STOP_CONVERGED = 0,
  STRAKE_STOP_ITERATION_LIMIT = 1,
  STRAKE_STOP_TIME_LIMIT = 2,
  STRAKE_STOP_STAGNATED = 3,
  STRAKE_STOP_BREAKDOWN = 4,
  STRAKE_STOP_ZERO_PIVOT = 5,
  STRAKE_STOP_SINGULAR = 6,
  STRAKE_STOP_INTERRUPTED = 7 /**< By a monitor or a stop check. */
} strake_stop_reason;

/* No two of these constants are equal, so that one in the wrong place is refused. */
enum strake_scalar {
  STRAKE_FLOAT = 101,
  STRAKE_DOUBLE = 102,
  STRAKE_COMPLEX_FLOAT = 103,
  STRAKE_COMPLEX_DOUBLE = 104
};
enum strake_memory { STRAKE_HOST = 201, STRAKE_DEVICE = 202 };
enum strake_index { STRAKE_INT32 = 301, STRAKE_INT64 = 302 };

typedef struct strake_options strake_options;
typedef struct strake_context strake_context;
typedef struct strake_matrix strake_matrix;
typedef struct strake_solver strake_solver;

/** What Strake finds in a matrix by itself. The members are those of strake::Structure. */
typedef struct strake_structure {
  int64_t fixed_unknowns;
  int64_t constraints;
  int64_t eliminable_constraints;
  int64_t border_rows;
  int node_size;
  int is_by_component;
  int is_scattered;
  int pressure;            /**< Counted from 0, or -1 if there is none. */
  int constant_null_field; /**< Counted from 0, or -1 if there is none. */
} strake_structure;

/** Sets this rank's rows of y from x. Returns 0, or else fails the call that it serves. */
typedef int (*strake_apply)(void* user, const void* x, void* y);
/** Gets an estimate of the relative residual. Returns 0 to go on, more to stop the solve on all
 * ranks, or less to fail it. */
typedef int (*strake_monitor)(void* user, int64_t iteration, double residual);
/** Returns 0 to go on, more to stop the set-up on all ranks, or less to fail it. */
typedef int (*strake_stop_check)(void* user);
/* NOLINTEND(modernize-use-using) */

/** Local. */
const char* strake_version(void);
/** Local. Why this thread's last failed call failed. It lasts until the next failure. */
const char* strake_message(void);
/** Local. Whether different threads may use different contexts at once, as they may under
 * MPI_THREAD_MULTIPLE. It starts MPI if nobody has. */
strake_status strake_allows_threads(int* allows);

/** Local. The names and values are those of docs/command-line.md. An inner solver's options have a
 * path before their name, as in "coarse.precond". */
strake_status strake_options_create(strake_options** options);
strake_status strake_options_set(strake_options* options, const char* name, const char* value);
void strake_options_destroy(strake_options* options);

/** Duplicates the communicator. If nobody has started MPI, it does, and ends it at exit. */
strake_status strake_context_create(MPI_Comm communicator, const strake_options* options,
                                    strake_context** context);
/** The same from a Fortran handle, or for this process alone if that is null. */
strake_status strake_context_create_fortran(const MPI_Fint* communicator,
                                            const strake_options* options,
                                            strake_context** context);
/** Local. Calls read device arrays after the work on this cudaStream_t, and callbacks work on it.
 */
strake_status strake_context_set_stream(strake_context* context, void* stream);
/** Local. "cuda", or "cpu", where STRAKE_DEVICE means the host's memory too. Null for null. */
const char* strake_context_device(const strake_context* context);
/** Objects may be destroyed in any order, and null may be too. */
void strake_context_destroy(strake_context* context);

/** This rank's rows, which follow those of the ranks before it. The columns are global, in any
 * order, and count from `base`. Duplicates are summed. */
strake_status strake_matrix_from_csr(strake_context* context, int scalar, int memory, int index,
                                     int base, int64_t local_rows, int64_t cols, int64_t entries,
                                     const void* offsets, const void* columns, const void* values,
                                     strake_matrix** matrix);
/** Entries of any ranks' rows, summed. This rank will own `local_rows` rows. */
strake_status strake_matrix_from_coo(strake_context* context, int scalar, int memory, int index,
                                     int base, int64_t local_rows, int64_t cols, int64_t entries,
                                     const void* rows, const void* columns, const void* values,
                                     strake_matrix** matrix);
/** A copy of a matrix of doubles, rounded to single precision. It keeps the rounding errors, so
 * that solves are judged on the values as given. */
strake_status strake_matrix_to_single(strake_matrix* matrix, strake_matrix** single);
/** New values, in the order of the first ones. Solvers follow by themselves. A matrix in single
 * precision takes doubles too, and keeps the rounding errors. */
strake_status strake_matrix_set_values(strake_matrix* matrix, int scalar, int memory,
                                       int64_t entries, const void* values);
/** A matrix that is not square has none of this structure. */
strake_status strake_find_structure(strake_matrix* matrix, strake_structure* structure);
void strake_matrix_destroy(strake_matrix* matrix);

/** It is set up by strake_solver_set_up, or else at its first use. */
strake_status strake_solver_create(strake_matrix* matrix, const strake_options* options,
                                   strake_solver** solver);
/** `product` is y = A x for a square A, on vectors in `memory`. */
strake_status strake_solver_create_matrix_free(strake_context* context, int scalar, int memory,
                                               int64_t local_rows, strake_apply product, void* user,
                                               const strake_options* options,
                                               strake_solver** solver);

/* The next ten calls describe the system further, and must come before the set-up. Dense arrays are
 * stored column after column. */

/** The preconditioner is built from this matrix, and follows its new values. It has the shape, the
 * distribution and the scalar type of A. */
strake_status strake_solver_set_precond_matrix(strake_solver* solver, strake_matrix* matrix);
/** Independent vectors with A v = 0. Each b is projected onto the range of A, and x is orthogonal
 * to them. For a constant vector, set the option nullspace instead. */
strake_status strake_solver_set_nullspace(strake_solver* solver, int scalar, int memory,
                                          int64_t columns, int64_t rows, const void* vectors);
/** For amg: the vectors that A would take to zero without its boundary conditions. */
strake_status strake_solver_set_near_nullspace(strake_solver* solver, int scalar, int memory,
                                               int64_t columns, int64_t rows, const void* vectors);
/** The field of each of this rank's rows, counted from 0, in host memory. */
strake_status strake_solver_set_fields(strake_solver* solver, int64_t rows, const int32_t* fields);
/** It stands for the Schur complement of the last field, up to a factor, and has a row for each of
 * that field's unknowns. It has the scalar type of A, and any distribution. The solver follows its
 * new values. */
strake_status strake_solver_set_schur_matrix(strake_solver* solver, strake_matrix* matrix);
/** The discrete gradient of edge elements, with a row for each row of A and a column for each
 * vertex. It has the scalar type of A, and any distribution. */
strake_status strake_solver_set_gradient(strake_solver* solver, strake_matrix* matrix);
/** A row for each node, or for each column of the gradient, with 2 or 3 columns. Each rank gives
 * any number of rows, which follow those of the ranks before it. */
strake_status strake_solver_set_coordinates(strake_solver* solver, int memory, int64_t columns,
                                            int64_t rows, const double* coordinates);
/** The caller's own preconditioner, which sets y to an approximate solution of A y = x. */
strake_status strake_solver_set_preconditioner(strake_solver* solver, int memory,
                                               strake_apply preconditioner, void* user);
/** The conjugate transposes of the two callbacks, for solves with the option op. Each is set after
 * its callback, and works in the same memory. */
strake_status strake_solver_set_product_adjoint(strake_solver* solver, strake_apply adjoint,
                                                void* user);
strake_status strake_solver_set_preconditioner_adjoint(strake_solver* solver, strake_apply adjoint,
                                                       void* user);

/** Returns STRAKE_NOT_CONVERGED if it is stopped. The next call then sets up afresh. */
strake_status strake_solver_set_up(strake_solver* solver);
/** Local. Null takes it away. On one rank with no stop check, it also serves as that. */
strake_status strake_solver_set_monitor(strake_solver* solver, strake_monitor monitor, void* user);
/** Local, and the same on all ranks. While it is on, a solve writes the best iterate so far to x
 * before each call of the monitor, so a failure may leave x changed. */
strake_status strake_solver_show_iterates(strake_solver* solver, int show);
/** Local. A long set-up calls it ten times a second, and not on all ranks together, so it must not
 * communicate. Null takes it away. */
strake_status strake_solver_set_stop_check(strake_solver* solver, strake_stop_check stops,
                                           void* user);
/** Local, and the same on all ranks. While it is on, new values leave the preconditioner alone. */
strake_status strake_solver_keep_preconditioner(strake_solver* solver, int keep);

/** x holds the initial guess. STRAKE_OK means that the result passed the tests of docs/accuracy.md.
 * A solver in single precision takes doubles too, and then judges x on b as given. */
strake_status strake_solve(strake_solver* solver, int scalar, int memory, int64_t columns,
                           int64_t b_rows, const void* b, int64_t x_rows, void* x);
/** The same with options for this solve alone, which need no new set-up. `overrides` may set rtol,
 * atol, max_iterations, time_limit and op. */
strake_status strake_solve_with(strake_solver* solver, const strake_options* overrides, int scalar,
                                int memory, int64_t columns, int64_t b_rows, const void* b,
                                int64_t x_rows, void* x);
/** Applies the preconditioner alone. */
strake_status strake_precondition(strake_solver* solver, int scalar, int memory, int64_t columns,
                                  int64_t rows, const void* x, void* y);
/** The same on device arrays, in the order of the context's stream. The arrays are in use until the
 * stream has done the work. The first call, and the first after new values, may set things up and
 * wait. The others neither wait nor make a collective call on the host, unless the transport or a
 * part of the preconditioner works there. They therefore refuse bad arguments on this rank alone.
 */
strake_status strake_precondition_async(strake_solver* solver, int scalar, int64_t columns,
                                        int64_t rows, const void* x, void* y);

/** Local. Of the last solve, if that returned STRAKE_OK or STRAKE_NOT_CONVERGED; any place may be
 * null. The JSON is the command line's, and lasts until the next solve. */
strake_status strake_solver_report(strake_solver* solver, int64_t* iterations, double* residual,
                                   const char** json);
/** Local. Two more of that report's numbers. The estimate is NaN if none was made. */
strake_status strake_solver_accuracy(strake_solver* solver, double* backward_error,
                                     double* error_estimate);
/** Local. Why that solve stopped. */
strake_status strake_solver_stop_reason(strake_solver* solver, strake_stop_reason* reason);
/** If the solver's own callback calls this, the running call fails with STRAKE_CALLBACK and then
 * frees the solver. */
void strake_solver_destroy(strake_solver* solver);

#ifdef __cplusplus
}
#endif

#endif
