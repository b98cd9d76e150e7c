#include "core/io/input_file.hpp"

#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "kernels/fail.hpp"

namespace strake::detail {

InputFile::InputFile(FileName path)
    : path_(std::move(path)), file_(gzopen(path_.location.c_str(), "rbe"), gzclose) {
  if (!file_) fail(ErrorCode::invalid_input, "cannot open {}: {}", path_, std::strerror(errno));
  std::error_code ignored;
  if (std::filesystem::is_directory(path_.location, ignored)) {
    fail(ErrorCode::invalid_input, "cannot read {}: it is a folder", path_);
  }
  // 128 KiB takes far fewer system calls than zlib's default of 8 KiB.
  constexpr unsigned kInflateBuffer = 1U << 17U;
  gzbuffer(file_.get(), kInflateBuffer);
  if (std::filesystem::is_regular_file(path_.location, ignored) && gzdirect(file_.get()) != 0) {
    seekable_size_ = static_cast<Count>(std::filesystem::file_size(path_.location, ignored));
  }
}

std::size_t InputFile::read(char* bytes, std::size_t most) {
  const std::size_t count = gzfread(bytes, 1, most, file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail(ErrorCode::io, "cannot read {}: {}", path_, std::strerror(errno));
  if (status != Z_OK) {
    fail(ErrorCode::invalid_input, "{}: the gzip data is {}", path_,
         status == Z_BUF_ERROR ? "cut short" : "damaged");
  }
  return count;
}

void InputFile::seek(Count offset) {
  if (gzseek(file_.get(), offset, SEEK_SET) != offset) {
    fail(ErrorCode::io, "cannot seek in {}: {}", path_, std::strerror(errno));
  }
}

}  // namespace strake::detail
