// Times reading a Matrix Market file that has just been written, and so is in the page cache.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "core/io/output_file.hpp"
#include "kernels/random.hpp"
#include "kernels/stopwatch.hpp"
#include "tests/bench/timing.hpp"

namespace strake::bench {
namespace {

constexpr Count kEntriesPerColumn = 16;

/// Writes a matrix by columns, as the collections do, with widely scattered rows. Returns
/// the Frobenius norm.
double write_matrix(const std::string& path, Count bytes, int digits) {
  const Count rough_columns = bytes / (kEntriesPerColumn * (digits + 18)) + 1;
  const Count line_bytes = 2 * std::ssize(std::to_string(rough_columns / 2)) + digits + 5;
  const Count stripe = ceil_div(bytes, kEntriesPerColumn * kEntriesPerColumn * line_bytes);
  const Count n = stripe * kEntriesPerColumn;
  OutputFile file(path);
  file.write(fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", n,
                         n * kEntriesPerColumn));
  long double squares = 0;
  for (Count entry = 0; entry < n * kEntriesPerColumn; ++entry) {
    const Count row =
        entry % kEntriesPerColumn * stripe + static_cast<Count>(splitmix64(entry) % stripe);
    const std::string value = fmt::format("{:.{}f}", uniform(~entry), digits);
    squares += std::pow(std::stold(value), 2);
    file.write(fmt::format("{} {} {}\n", row + 1, entry / kEntriesPerColumn + 1, value));
  }
  file.commit();
  return static_cast<double>(std::sqrt(squares));
}

double peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string key; status >> key;) {
    if (key == "VmHWM:") status >> kibibytes;
  }
  return 1024 * kibibytes;
}

template <class T>
Row read(const Session& session, Count bytes) {
  HostCommunicator& comm = session.runtime().comm();
  const std::string path = comm.broadcast(
      (std::filesystem::temp_directory_path() / fmt::format("strake-bench-{}.mtx", getpid()))
          .string());
  const double norm = comm.broadcast(comm.collectively(
      [&] { return comm.rank() == 0 ? write_matrix(path, bytes, session.settings.digits) : 0; }));

  Row row;
  row.bytes = static_cast<double>(std::filesystem::file_size(path));
  row.input = fmt::format("{:.0f} MB", row.bytes / 1e6);
  row.variant = fmt::format("{} digits", session.settings.digits);
  row.seconds = median_of_runs(session.repeats(3), [&] {
    const Context fresh(MPI_COMM_WORLD, session.settings.options);  // Its pool is empty.
    std::ofstream("/proc/self/clear_refs") << "5";                  // This resets the peak.
    const Stopwatch clock;
    const Matrix<T> matrix(Input(fresh, path), session.settings.options);
    const double seconds = comm.max(clock.seconds());
    row.notes = {{"rank_peak_mb", comm.max(peak_resident_bytes()) / 1e6}};
    row.error = std::abs(matrix.info().frobenius_norm - norm) / norm;
    return seconds;
  });
  row.notes.emplace_back("mb_per_s_per_rank", row.bytes / 1e6 / row.seconds / comm.size());
  row.ok = row.error <= 1000 * kEpsilon<Native<T>>;
  if (comm.rank() == 0) std::filesystem::remove(path);
  return row;
}

}  // namespace

Row bench_read(const Session& session, char type, Count bytes) {
  return with_type(type, [&]<class T>(T /*zero*/) { return read<T>(session, bytes); });
}

}  // namespace strake::bench
