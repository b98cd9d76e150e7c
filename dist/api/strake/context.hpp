#pragma once

#include <mpi.h>
#include <strake/options.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace strake {

namespace detail {
struct Access;
class Runtime;
}  // namespace detail

/// Local. Such as "0.1.0".
std::string_view version();

/// Starts MPI if nobody has, as the first Context would. Unlike MPI_Init, it also works for a lone
/// process in a step of Slurm's.
void start_mpi();

/// Options from a JSON file, which the first rank reads.
Options read_options(MPI_Comm communicator, const std::string& path);

/// A group of ranks, each with its device. Copies share it, and so does all that is made from it.
class Context {
 public:
  /// Duplicates the communicator. Reads the options device, gpu, transport, mpi_buffers,
  /// memory_limit and peer_timeout. If nobody has started MPI, it does, and ends it as the process
  /// exits.
  explicit Context(MPI_Comm communicator, const Options& options = {});

  /// @name Local calls
  /// @{

  /// Calls read device arrays after the work that is then on this cudaStream_t, and callbacks work
  /// on it. It starts as the legacy default stream.
  void set_stream(void* stream);
  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  [[nodiscard]] std::string device() const;     ///< "cpu" or "cuda"
  [[nodiscard]] std::string transport() const;  ///< "mpi" or "nccl"
  [[nodiscard]] std::string device_name() const;
  [[nodiscard]] std::int64_t device_bytes() const;  ///< The memory that its objects hold now.
  /// What the user should be told; the library prints nothing.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// @}

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::Runtime> state_;
};

}  // namespace strake
