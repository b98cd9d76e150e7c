#include "dist/io/shared_file.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "dist/matrix/partition.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Items are encoded this many at a time, which keeps the buffers to a few megabytes.
constexpr Count kPieceItems = 1 << 18;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

/// NFS writes back whole pages, so two hosts could overwrite each other's part of a shared page.
bool supports_concurrent_writes(std::FILE* file) {
  struct statfs system {};
  return file != nullptr && fstatfs(fileno(file), &system) == 0 && system.f_type != NFS_SUPER_MAGIC;
}

}  // namespace

SharedFile::SharedFile(HostCommunicator& comm, const std::string& path) : comm_(comm), path_(path) {
  if (comm.rank() == 0) file_.emplace(path);
}

void SharedFile::append(const std::string& bytes) {
  if (file_) file_->write(bytes);
  size_ += std::ssize(bytes);
}

void SharedFile::append(Count items, const Encoder& encode) {
  const std::vector<Count> all_items = comm_.gather_all(items);
  for (int sender = 0; sender < comm_.size(); ++sender) {
    for (Count first = 0; first < all_items[sender]; first += kPieceItems) {
      append(comm_.send(
          sender, 0,
          sender == comm_.rank() ? encode(first, std::min(kPieceItems, items - first)) : ""));
    }
  }
}

void SharedFile::append_in_parallel(Count items, Count item_bytes, const Encoder& encode) {
  const std::string draft = comm_.broadcast(file_ ? file_->temporary_path() : "");
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(draft.c_str(), "r+be"));
  if (comm_.any(!supports_concurrent_writes(file.get()))) return append(items, encode);

  const Partition parts = Partition::from_sizes(comm_.gather_all(items));
  size_ = comm_.broadcast(size_);
  bool is_written =
      fseeko(file.get(), size_ + parts.first(comm_.rank()) * item_bytes, SEEK_SET) == 0;
  for (Count first = 0; is_written && first < items; first += kPieceItems) {
    const std::string bytes = encode(first, std::min(kPieceItems, items - first));
    is_written = std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size();
  }
  if (!is_written || std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) {
    fail(ErrorCode::io, "cannot write {}: {}", path_, std::strerror(errno));
  }
  size_ += parts.total() * item_bytes;
}

void SharedFile::commit() {
  comm_.check_errors();
  if (file_) file_->commit();
}

}  // namespace strake::detail
