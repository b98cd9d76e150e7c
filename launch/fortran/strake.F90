! The module strake; docs/fortran.md is its guide. Generic names merge across the scalar types.

module strake_for_float
#define SCALAR real(c_float)
#define SCALAR_TAG STRAKE_FLOAT
#include "typed.inc"
end module

module strake_for_double
#define SCALAR real(c_double)
#define SCALAR_TAG STRAKE_DOUBLE
#include "typed.inc"
end module

module strake_for_complex_float
#define SCALAR complex(c_float)
#define SCALAR_TAG STRAKE_COMPLEX_FLOAT
#include "typed.inc"
end module

module strake_for_complex_double
#define SCALAR complex(c_double)
#define SCALAR_TAG STRAKE_COMPLEX_DOUBLE
#include "typed.inc"
end module

module strake
  use strake_for_float
  use strake_for_double
  use strake_for_complex_float
  use strake_for_complex_double
  use strake_handles, only: &
    strake_options, strake_context, strake_matrix, strake_solver, strake_apply, strake_monitor, &
    strake_message, strake_set_option, strake_create, strake_set_stream, strake_set_up, &
    strake_set_preconditioner, strake_set_monitor, strake_keep_preconditioner, strake_report, &
    strake_accuracy, strake_stop_reason, strake_set_precond_matrix, strake_to_single, &
    strake_set_fields, strake_set_schur_matrix, strake_set_gradient, strake_set_coordinates, &
    strake_structure, strake_find_structure, strake_destroy, &
    strake_stop_check, strake_set_stop_check, &
    STRAKE_STOP_CONVERGED, STRAKE_STOP_ITERATION_LIMIT, STRAKE_STOP_TIME_LIMIT, &
    STRAKE_STOP_STAGNATED, STRAKE_STOP_BREAKDOWN, STRAKE_STOP_ZERO_PIVOT, STRAKE_STOP_SINGULAR, &
    STRAKE_STOP_INTERRUPTED, &
    STRAKE_OK, STRAKE_NOT_CONVERGED, STRAKE_INVALID_ARGUMENT, &
    STRAKE_INVALID_INPUT, STRAKE_UNAVAILABLE, STRAKE_OUT_OF_MEMORY, STRAKE_IO, &
    STRAKE_DEVICE_FAILED, STRAKE_COMMUNICATION, STRAKE_INTERNAL, STRAKE_CALLBACK, STRAKE_FLOAT, &
    STRAKE_DOUBLE, STRAKE_COMPLEX_FLOAT, STRAKE_COMPLEX_DOUBLE, STRAKE_HOST, STRAKE_DEVICE
  implicit none
end module
