#include "tests/bench/format_peers.hpp"

#include "tests/bench/timing.hpp"
#include "tests/bench/vendor.hpp"

namespace strake::bench {
namespace {

cusparseDirection_t direction_of(BlockShape block) {
  return block.by_column ? CUSPARSE_DIRECTION_COLUMN : CUSPARSE_DIRECTION_ROW;
}

template <class T>
double time_to_csc(const Session& session, const CsrView<T>& csr, Stored<T>& out, int repeats) {
  const SparseHandle handle = open_cusparse(session.device());
  const auto call = [&](auto function, auto last) {
    check(function(handle.get(), csr.rows, out.shape.columns, csr.entries, csr.values, csr.offsets,
                   csr.columns, out.values.data(), out.parts[kOffsets].data(),
                   out.parts[kRowIndices].data(), kType<T>, CUSPARSE_ACTION_NUMERIC,
                   CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last));
  };
  std::size_t bytes = 0;
  call(cusparseCsr2cscEx2_bufferSize, &bytes);
  Buffer<std::byte> workspace(session.device(), static_cast<Count>(bytes));
  return time_kernels(session.runtime().comm(), session.device(), repeats,
                      [&] { call(cusparseCsr2cscEx2, workspace.data()); });
}

template <class T>
double time_to_gebsr(const Session& session, const CsrView<T>& csr, Stored<T>& out, int repeats) {
  const SparseHandle handle = open_cusparse(session.device());
  const auto general = general_matrix();
  const BlockShape block = out.shape.format.block;
  const Index columns = out.shape.columns;
  int bytes = 0;
  call_for<T>(cusparseScsr2gebsr_bufferSize, cusparseDcsr2gebsr_bufferSize,
              cusparseCcsr2gebsr_bufferSize, cusparseZcsr2gebsr_bufferSize, handle.get(),
              direction_of(block), csr.rows, columns, general.get(), csr.values, csr.offsets,
              csr.columns, block.rows, block.columns, &bytes);
  Buffer<std::byte> workspace(session.device(), bytes);
  return time_kernels(session.runtime().comm(), session.device(), repeats, [&] {
    int blocks = 0;
    check(cusparseXcsr2gebsrNnz(handle.get(), direction_of(block), csr.rows, columns, general.get(),
                                csr.offsets, csr.columns, general.get(), out.parts[kOffsets].data(),
                                block.rows, block.columns, &blocks, workspace.data()));
    if (blocks != out.shape.slots)
      fail(ErrorCode::internal, "cuSPARSE finds {} blocks, and Strake {}", blocks, out.shape.slots);
    call_for<T>(cusparseScsr2gebsr, cusparseDcsr2gebsr, cusparseCcsr2gebsr, cusparseZcsr2gebsr,
                handle.get(), direction_of(block), csr.rows, columns, general.get(), csr.values,
                csr.offsets, csr.columns, general.get(), out.values.data(),
                out.parts[kOffsets].data(), out.parts[kColumnIndices].data(), block.rows,
                block.columns, workspace.data());
  });
}

}  // namespace

template <class T>
PeerConversion<T> cusparse_convert(const Session& session, const CsrView<T>& csr,
                                   const Shape& shape, int repeats) {
  Stored<T> out(session.device(), shape);
  const double seconds = shape.format.family == Family::block
                             ? time_to_gebsr(session, csr, out, repeats)
                             : time_to_csc(session, csr, out, repeats);
  return {{"cuSPARSE", seconds}, std::move(out)};
}

template <class T>
double cusparse_block_product(const Session& session, const Arrays<T>& blocks, int repeats) {
  Device& device = session.device();
  const SparseHandle handle = open_cusparse(device);
  const auto general = general_matrix();
  const BlockShape block = blocks.format.block;
  Buffer<T> x(device, Count{blocks.line_length()} * block.columns);
  Buffer<T> y(device, Count{blocks.lines()} * block.rows);
  x.zero();
  const T one(1);
  const T zero{};
  return time_kernels(session.runtime().comm(), device, repeats, [&] {
    call_for<T>(cusparseSbsrmv, cusparseDbsrmv, cusparseCbsrmv, cusparseZbsrmv, handle.get(),
                direction_of(block), CUSPARSE_OPERATION_NON_TRANSPOSE, blocks.lines(),
                blocks.line_length(), static_cast<int>(blocks.slots), &one, general.get(),
                blocks.values, blocks.parts[kOffsets], blocks.indices(), block.rows, x.data(),
                &zero, y.data());
  });
}

#define STRAKE_INSTANTIATE(T)                                                                  \
  template PeerConversion<T> cusparse_convert(const Session&, const CsrView<T>&, const Shape&, \
                                              int);                                            \
  template double cusparse_block_product(const Session&, const Arrays<T>&, int);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::bench
