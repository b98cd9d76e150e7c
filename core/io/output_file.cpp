#include "core/io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <utility>

#include "core/io/input_file.hpp"
#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

namespace fs = std::filesystem;

bool is_compressed(const std::string& path) { return lower_case(path).ends_with(".gz"); }

/// The descriptor of standard output or error if that goes to `path`, and otherwise −1. Replacing
/// such a file would lose a log.
int standard_stream_at(const std::string& path) {
  struct stat file {};
  struct stat stream {};
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (stat(path.c_str(), &file) == 0 && fstat(descriptor, &stream) == 0 &&
        file.st_dev == stream.st_dev && file.st_ino == stream.st_ino) {
      return descriptor;
    }
  }
  return -1;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::error_code error;
  const fs::file_status older = fs::status(path_, error);
  if (const int stream = standard_stream_at(path_); stream >= 0) {
    descriptor_ = dup(stream);
  } else if (fs::exists(older) && (!fs::is_regular_file(older) || names_own_descriptor(path_))) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    target_ = fs::weakly_canonical(path_, error);  // Replace a symlink's target, not the link.
    if (error) refuse(error.value());
    if (!target_.has_filename()) refuse(ENOENT);
    if (fs::exists(older) && access(path_.c_str(), W_OK) != 0) refuse(errno);
    draft_ = target_.parent_path() / fmt::format(".strake-{:08x}.tmp", std::random_device()());
    descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) refuse(errno);
  if (fs::is_regular_file(older)) fs::permissions(draft_, older.permissions(), error);
  stream_ = gzdopen(dup(descriptor_), is_compressed(path_) ? "w1" : "wT");
  if (stream_ == nullptr) {
    const int error_number = errno;
    discard();
    refuse(error_number);
  }
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::discard() noexcept {
  if (stream_ != nullptr) gzclose(std::exchange(stream_, nullptr));
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::probe(const std::string& path, Count bytes) {
  std::error_code ignored;
  if (fs::is_fifo(path, ignored)) return;  // Closing a FIFO would signal end-of-file to its reader.
  const OutputFile trial(path);
  if (trial.draft_.empty()) return;
  const int error = posix_fallocate(trial.descriptor_, 0, is_compressed(path) ? 1 : bytes);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) trial.refuse(error);
}

void OutputFile::begin_member(const std::string& name, Count size) {
  if (!zip_) zip_.emplace([this](std::string_view bytes) { write_bytes(bytes); });
  zip_->begin_member(name, size);
}

void OutputFile::write(std::string_view text) { zip_ ? zip_->write(text) : write_bytes(text); }

void OutputFile::write_bytes(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) refuse(errno);
}

void OutputFile::commit() {
  if (zip_) zip_->finish();
  if (gzclose(std::exchange(stream_, nullptr)) != Z_OK) refuse(errno);
  if (draft_.empty()) return;
  if (fsync(descriptor_) != 0 || rename(draft_.c_str(), target_.c_str()) != 0) refuse(errno);
  draft_.clear();
}

std::string OutputFile::temporary_path() const {
  return is_compressed(path_) || draft_.empty() ? "" : fs::absolute(draft_).string();
}

void OutputFile::refuse(int error_number) const {
  if (error_number == ENOENT) {
    fail(ErrorCode::invalid_argument, "cannot write {}: its folder does not exist", path_);
  }
  const bool bad_name = error_number == ENOTDIR || error_number == EISDIR ||
                        error_number == ENAMETOOLONG || error_number == ELOOP;
  fail(bad_name ? ErrorCode::invalid_argument : ErrorCode::io, "cannot write {}: {}", path_,
       std::strerror(error_number));
}

}  // namespace strake::detail
