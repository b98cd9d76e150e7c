! The calls that make a matrix, for one SCALAR and one INDEX_KIND.

  subroutine FROM_CSR(matrix, context, cols, offsets, columns, values, memory, stat)
    type(strake_matrix), intent(out) :: matrix
    type(strake_context), intent(in) :: context
    integer(INDEX_KIND), intent(in) :: cols
    integer(INDEX_KIND), intent(in), contiguous, target :: offsets(:), columns(:)
    SCALAR, intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    call conclude(c_from_csr(context%handle, tag, memory_or_host(memory), INDEX_TAG, 1, &
                             max(size(offsets, kind=long) - 1, 0_long), int(cols, long), &
                             common_size([size(columns, kind=long), size(values, kind=long)]), &
                             c_loc(offsets), c_loc(columns), c_loc(values), matrix%handle), stat)
  end subroutine

  subroutine FROM_COO(matrix, context, local_rows, cols, rows, columns, values, memory, stat)
    type(strake_matrix), intent(out) :: matrix
    type(strake_context), intent(in) :: context
    integer(INDEX_KIND), intent(in) :: local_rows, cols
    integer(INDEX_KIND), intent(in), contiguous, target :: rows(:), columns(:)
    SCALAR, intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    call conclude(c_from_coo(context%handle, tag, memory_or_host(memory), INDEX_TAG, 1, &
                             int(local_rows, long), int(cols, long), &
                             common_size([size(rows, kind=long), size(columns, kind=long), &
                                          size(values, kind=long)]), &
                             c_loc(rows), c_loc(columns), c_loc(values), matrix%handle), stat)
  end subroutine

#undef FROM_CSR
#undef FROM_COO
#undef INDEX_KIND
#undef INDEX_TAG
