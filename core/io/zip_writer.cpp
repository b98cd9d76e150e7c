#include "core/io/zip_writer.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "kernels/fail.hpp"

namespace strake::detail {

ZipWriter::ZipWriter(Sink sink) : sink_(std::move(sink)), archive_(archive_write_new()) {
  if (archive_ == nullptr) throw std::bad_alloc();
  const auto pass_on = [](archive* /*archive*/, void* writer, const void* bytes,
                          std::size_t size) -> la_ssize_t {
    auto& self = *static_cast<ZipWriter*>(writer);
    try {
      if (self.sink_) self.sink_({static_cast<const char*>(bytes), size});
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  // A failure here shows in the first member.
  archive_write_set_format_zip(archive_);
  archive_write_zip_set_compression_store(archive_);
  archive_write_set_bytes_per_block(archive_, 0);
  archive_write_open(archive_, this, nullptr, pass_on, nullptr);
}

ZipWriter::~ZipWriter() {
  sink_ = nullptr;  // An archive that was not finished gets no end.
  archive_write_free(archive_);
}

void ZipWriter::check(bool is_done) const {
  if (failure_) std::rethrow_exception(failure_);
  if (is_done) return;
  const char* why = archive_error_string(archive_);
  fail(ErrorCode::io, "cannot write a zip file: {}", why != nullptr ? why : "libarchive failed");
}

void ZipWriter::begin_member(const std::string& name, Count size) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  if (!entry) throw std::bad_alloc();
  constexpr unsigned kReadableFile = AE_IFREG | 0644U;
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), kReadableFile);
  archive_entry_set_size(entry.get(), size);
  check(archive_write_header(archive_, entry.get()) == ARCHIVE_OK);
}

void ZipWriter::write(std::string_view bytes) {
  // libarchive takes less than 2 GiB at a time.
  constexpr std::size_t kMostBytes = std::size_t{1} << 30U;
  for (std::string_view part; !(part = bytes.substr(0, kMostBytes)).empty();
       bytes.remove_prefix(part.size()))
    check(archive_write_data(archive_, part.data(), part.size()) == std::ssize(part));
}

void ZipWriter::finish() { check(archive_write_close(archive_) == ARCHIVE_OK); }

}  // namespace strake::detail
