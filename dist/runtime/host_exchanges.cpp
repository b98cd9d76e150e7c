// HostCommunicator's exchanges between some of the ranks.
#include "dist/runtime/host_communicator.hpp"
#include "dist/runtime/host_messages.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

constexpr Count kReady = 1;
constexpr Count kAbsent = 0;

/// Receives one number with that tag from any rank, if one has come. Returns its sender.
std::optional<int> take_number(MPI_Comm ranks, int tag, Count& number) {
  int has_message = 0;
  MPI_Status from;
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, ranks, &has_message, &from));
  if (has_message == 0) return {};
  check_mpi(MPI_Recv(&number, 1, MPI_INT64_T, from.MPI_SOURCE, tag, ranks, MPI_STATUS_IGNORE));
  return from.MPI_SOURCE;
}

}  // namespace

void HostCommunicator::with_neighbours(std::vector<int> ranks,
                                       const std::function<void(std::span<const int>)>& exchange) {
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  std::erase(ranks, rank_);
  if (!ranks.empty()) require_peers();
  std::vector<MPI_Request> requests(2 * ranks.size());
  const int tag = tag_for(kReadyTags);
  const auto answers = with_request_buffers(std::vector<Count>(ranks.size()), [&](auto& places) {
    for (std::size_t k = 0; k < ranks.size(); ++k) {
      check_mpi(MPI_Irecv(&places[k], 1, MPI_INT64_T, ranks[k], tag, communicator_.get(),
                          &requests[2 * k]));
      check_mpi(MPI_Isend(&kReady, 1, MPI_INT64_T, ranks[k], tag, communicator_.get(),
                          &requests[2 * k + 1]));
    }
    if (!ranks.empty()) wait(requests);
  });
  std::size_t absent = 0;
  for (std::size_t k = 0; k < ranks.size(); ++k)
    if (answers[k] == kAbsent) ranks[absent++] = ranks[k];
  exchange({ranks.data(), absent});
  if (absent == 0) return;
  reduce_status(nullptr, {}, [this] { turn_away(); });
  fail(ErrorCode::internal, "a rank was absent from an exchange, but none has failed");
}

void HostCommunicator::turn_away() {
  MPI_Comm ranks = communicator_.get();
  Count ignored = 0;
  take_number(ranks, tag_for(kSizeTags), ignored);
  // The neighbour has posted its receive already, so this send cannot block.
  if (const auto neighbour = take_number(ranks, tag_for(kReadyTags), ignored))
    check_mpi(MPI_Send(&kAbsent, 1, MPI_INT64_T, *neighbour, tag_for(kReadyTags), ranks));
}

/// This is the non-blocking consensus protocol (NBX), which PETSc's manual page for
/// PetscCommBuildTwoSided credits to Hoefler, Siebert and Lumsdaine, "Scalable Communication
/// Protocols for Dynamic Sparse Data Exchange" (2010). A rank enters a non-blocking barrier once
/// all its synchronous sends have been received, so no message is in flight when the barrier
/// completes. The error check serves as that barrier.
std::vector<Count> HostCommunicator::exchange_counts(std::vector<Count> outgoing) {
  require_peers();
  std::vector<Count> incoming(size_);
  incoming[rank_] = std::exchange(outgoing[rank_], 0);
  std::vector<MPI_Request> requests;
  requests.reserve(size_ - std::ranges::count(outgoing, 0));
  const std::function<void()> take_size = [&] {
    Count size = 0;
    if (const auto sender = take_number(communicator_.get(), tag_for(kSizeTags), size))
      incoming[*sender] = size;
  };
  with_request_buffers(std::move(outgoing), [&](std::vector<Count>& sizes) {
    for (int r = 0; r < size_; ++r) {
      if (sizes[r] == 0) continue;
      check_mpi(MPI_Issend(&sizes[r], 1, MPI_INT64_T, r, tag_for(kSizeTags), communicator_.get(),
                           &requests.emplace_back()));
    }
    wait(requests, take_size);
  });
  reduce_status(nullptr, {}, take_size);
  return incoming;
}

/// Each round moves the next piece of every message.
void HostCommunicator::exchange_bytes(std::vector<std::span<const std::byte>> sends,
                                      std::vector<std::span<std::byte>> receives) {
  struct Copies {
    MessageBytes out;
    MessageBytes in;
  };
  std::vector<Copies> staging(size_);
  std::vector<int> neighbours;
  std::size_t longest = 0;
  for (int r = 0; r < size_; ++r) {
    if (sends[r].empty() && receives[r].empty()) continue;
    neighbours.push_back(r);
    staging[r] = {MessageBytes(piece_of(sends[r], 0).size()),
                  MessageBytes(piece_of(receives[r], 0).size())};
    longest = std::max({longest, sends[r].size(), receives[r].size()});
  }
  std::vector<MPI_Request> requests;
  requests.reserve(2 * neighbours.size());
  const auto move_pieces = [&](std::vector<Copies>& copies, std::size_t first) {
    requests.clear();
    for (const int r : neighbours) {
      if (const auto piece = piece_of(receives[r], first); !piece.empty()) {
        check_mpi(MPI_Irecv(copies[r].in.data(), static_cast<int>(piece.size()), MPI_BYTE, r,
                            kPayloadTag, communicator_.get(), &requests.emplace_back()));
      }
      if (const auto piece = piece_of(sends[r], first); !piece.empty()) {
        std::ranges::copy(piece, copies[r].out.begin());
        check_mpi(MPI_Isend(copies[r].out.data(), static_cast<int>(piece.size()), MPI_BYTE, r,
                            kPayloadTag, communicator_.get(), &requests.emplace_back()));
      }
    }
    wait(requests);
    for (const int r : neighbours) {
      const auto piece = piece_of(receives[r], first);
      std::copy_n(copies[r].in.begin(), piece.size(), piece.begin());
    }
  };
  with_neighbours(neighbours, [&](std::span<const int> absent) {
    for (const int r : absent) std::erase(neighbours, r);
    with_request_buffers(std::move(staging), [&](std::vector<Copies>& copies) {
      for (std::size_t first = 0; first < longest; first += kPieceBytes) move_pieces(copies, first);
    });
  });
}

std::string HostCommunicator::send(int sender, int receiver, std::string text) {
  const Count length = max(rank_ == sender ? static_cast<Count>(text.size()) : 0);
  if (sender == receiver) return rank_ == receiver ? text : "";
  std::string received(rank_ == receiver ? length : 0, '\0');
  std::vector<std::span<const std::byte>> sends(size_);
  std::vector<std::span<std::byte>> receives(size_);
  if (rank_ == sender) sends[receiver] = std::as_bytes(std::span(text));
  receives[sender] = std::as_writable_bytes(std::span(received));
  exchange_bytes(std::move(sends), std::move(receives));
  return received;
}

}  // namespace strake::detail
