#include "dist/triangular/dist_triangle.hpp"

#include "dist/toolbox/operations.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

template <class T>
DistMatrix<T> triangle_of(const DistMatrix<T>& a, const TriangleSpec& spec) {
  require_square(a.rows.total(), a.columns.total());
  DistMatrix<T> kept = keep(a, spec.kind.is_upper ? Kept::upper : Kept::lower);
  if (spec.transposes) return transpose(kept, spec.conjugates);
  return kept;
}

/// Scales messages of one value for each row to `width` values.
std::vector<Message> widened(std::vector<Message> messages, int width) {
  for (Message& message : messages) {
    to_index((Count{message.first} + message.count) * width, "halo elements");
    message.first *= width;
    message.count *= width;
  }
  return messages;
}

}  // namespace

Pivot first_pivot(HostCommunicator& comm, Pivot own, Count first_row) {
  constexpr Count kNone = std::numeric_limits<Count>::max();
  const Count found = comm.min(own.is_zero() ? 2 * (first_row + own.row) +
                                                   (own.kind == PivotKind::numerical ? 1 : 0)
                                             : kNone);
  if (found == kNone) return {};
  return {found / 2, found % 2 == 0 ? PivotKind::structural : PivotKind::numerical};
}

template <class T>
DistTriangle<T>::DistTriangle(const DistMatrix<T>& a, const TriangleSpec& spec)
    : spec_(spec),
      triangle_(triangle_of(a, spec)),
      local_(a.runtime.device(), triangle_.split.local.view().pattern(),
             triangle_.split.local.view().entries,
             {.kind = {spec.kind.is_upper != spec.transposes, spec.kind.has_unit_diagonal},
              .finds_levels = spec.finds_levels}) {
  take_values();
}

template <class T>
void DistTriangle<T>::take_values() {
  pivot_ =
      first_pivot(triangle_.runtime.comm(), local_.set_values(triangle_.split.local.values.data()),
                  triangle_.first_row());
}

template <class T>
void DistTriangle<T>::set_values(const DistMatrix<T>& a) {
  if (&a.runtime != &triangle_.runtime)
    fail(ErrorCode::invalid_argument, "the matrix is in another context");
  triangle_.copy_values(triangle_of(a, spec_));
  take_values();
}

template <class T>
void DistTriangle<T>::solve(T alpha, const DistVectors<T>& b, DistVectors<T>& x) {
  Runtime& runtime = triangle_.runtime;
  require_alike(runtime, triangle_.rows, triangle_.rows, b, x, "the result");
  if (pivot_.is_zero() || b.columns == 0) return;
  Device& device = runtime.device();
  Communicator& communicator = runtime.communicator();
  const Count n = b.local_rows();
  const int width = width_for(b.columns);
  const CsrView<T> halo = triangle_.split.halo.view();
  const Buffer<Index>& sent = triangle_.halo.sent();
  Buffer<T> workspace(device, local_.workspace_size(b.columns));
  Buffer<T> incoming(device, triangle_.split.halo_columns.size() * width);
  Buffer<T> outgoing(device, sent.size() * width);
  outgoing.zero();
  const Routes routes{widened(triangle_.halo.routes().sends, width),
                      widened(triangle_.halo.routes().receives, width)};
  const auto connect = [&](const Routes& some) {
    return communicator.connect(some, sizeof(T), outgoing.data(), incoming.data());
  };
  const auto receive = connect({{}, routes.receives});
  const auto send = connect({routes.sends, {}});
  const auto warm_up = connect(routes);
  const auto complete = [](Exchange& exchange) {
    exchange.start();
    exchange.finish();
  };
  communicator.check_errors();
  // NCCL connects two ranks at their first message, and blocks until both take part. Connecting in
  // the order of the solve could deadlock, so all ranks first make one exchange together.
  if (communicator.is_recordable()) complete(*warm_up);

  T* result = x.view().data;
  if (&b != &x) device.copy(result, b.values.data(), b.values.bytes(), Stream::main);
  if (!(alpha == T(1))) for_each(device, x.values.size(), Scale<T>{alpha, result});
  for (Count first = 0; first < b.columns; first += width) {
    const auto count = static_cast<int>(std::min<Count>(b.columns - first, width));
    const Panel<T> panel{result + first * n, nullptr, 1, n};
    complete(*receive);
    for_each(device, Count{halo.rows} * count,
             SubtractHalo<T>{halo, incoming.data(), width, count, panel});
    local_.solve(T(1), {panel.data, nullptr, 1, n}, panel, count, workspace.data());
    for_each(device, outgoing.size(),
             CopyPanel<T>{{panel.data, sent.data(), 1, n},
                          {outgoing.data(), nullptr, width, 1},
                          count,
                          std::countr_zero<unsigned>(width)});
    complete(*send);
  }
  device.wait();
}

#define STRAKE_INSTANTIATE(T) template class DistTriangle<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
