#include "core/io/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <exception>
#include <filesystem>

#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_read_free)>;

/// libarchive's other filters start programs, and its other formats can mistake text for theirs.
Archive new_archive() {
  Archive made(archive_read_new(), archive_read_free);
  if (!made) throw std::bad_alloc();
  for (const auto support : {archive_read_support_filter_bzip2,
                             archive_read_support_filter_compress, archive_read_support_filter_lz4,
                             archive_read_support_filter_lzip, archive_read_support_filter_lzma,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_format_7zip, archive_read_support_format_rar,
                             archive_read_support_format_rar5, archive_read_support_format_tar,
                             archive_read_support_format_zip, archive_read_support_format_raw})
    support(made.get());
  return made;
}

class Expansion {
 public:
  Expansion(LineReader& reader, ExpansionLimit& limit)
      : reader_(reader), file_(reader.file().path()), limit_(limit) {
    // zlib has undone any gzip, since libarchive would not test its checksum.
    if (reader.file().seekable_size() >= 0) {
      whole_ = map_file(file_);
      check(archive_read_open_memory(archive_.get(), whole_.view.data(), whole_.view.size()));
    } else {
      check(archive_read_open(archive_.get(), this, nullptr, feed, nullptr));
    }
  }

  std::vector<Member> members() {
    // Each takes a file descriptor.
    constexpr std::size_t kMostMembers = 200;
    std::vector<Member> found;
    archive_entry* entry = nullptr;
    while (check(archive_read_next_header(archive_.get(), &entry), true)) {
      const bool is_raw = archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW;
      const char* path = archive_entry_pathname(entry);
      std::string name = is_raw ? "" : path != nullptr ? path : "?";
      if (name.starts_with("./")) name.erase(0, 2);
      limit_.require_room(whole_.view.size() >= static_cast<std::size_t>(archive_entry_size(entry))
                              ? 0
                              : static_cast<double>(archive_entry_size(entry)));
      const bool is_hidden = std::filesystem::path(name).filename().string().starts_with('.');
      if (archive_entry_filetype(entry) != AE_IFREG || is_hidden) continue;
      if (found.size() == kMostMembers) {
        fail(ErrorCode::invalid_input, "{} has more than {} files; unpack the one that you need",
             file_, kMostMembers);
      }
      found.push_back(read_member(std::move(name)));
    }
    // gzip's checksum comes after the end of the archive.
    while (!whole_.owner && !reader_.next_bytes().empty()) continue;
    return found;
  }

 private:
  static la_ssize_t feed(archive* /*archive*/, void* expansion, const void** block) noexcept {
    auto& self = *static_cast<Expansion*>(expansion);
    try {
      const std::string_view bytes = self.reader_.next_bytes();
      *block = &*bytes.begin();
      return std::ssize(bytes);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  /// Returns false at an end. A warning about data is a wrong checksum, and one about a header is
  /// a name outside the locale.
  bool check(int status, bool is_header = false) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status == ARCHIVE_OK || (is_header && status == ARCHIVE_WARN)) return true;
    if (status == ARCHIVE_EOF) return false;
    const char* why = archive_error_string(archive_.get());
    fail(ErrorCode::invalid_input, "{} is damaged, cut short or encrypted: {}", file_,
         why != nullptr ? printable(why) : "it cannot be expanded");
  }

  /// Returns the member's next block, which is empty at its end.
  std::string_view next_block(Count offset) {
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t place = offset;
    while (size == 0 && check(archive_read_data_block(archive_.get(), &block, &size, &place))) {
      if (size > 0 && place != offset)
        fail(ErrorCode::invalid_input, "{} has a file with holes; unpack it yourself", file_);
    }
    return {static_cast<const char*>(block), size};
  }

  [[nodiscard]] bool is_mapped(std::string_view block) const {
    const std::less_equal<> is_before;
    return whole_.owner && is_before(whole_.view.begin(), block.begin()) &&
           is_before(block.end(), whole_.view.end());
  }

  Member read_member(std::string name) {
    std::string_view first = next_block(0);
    std::string_view block = first;
    if (name.ends_with(".npy") && is_mapped(first)) {
      block = next_block(std::ssize(first));
      if (block.empty()) return {std::move(name), {first, whole_.owner}, {}};
    } else {
      first = {};
    }
    MemoryFile copy(name.empty() ? file_.shown : fmt::format("{}:{}", file_, printable(name)));
    copy.append(first, limit_);
    for (Count offset = std::ssize(first); !block.empty(); block = next_block(offset)) {
      copy.append(block, limit_);
      offset += std::ssize(block);
    }
    return {std::move(name), map_file(copy.name()), copy.name()};
  }

  LineReader& reader_;
  FileName file_;
  ExpansionLimit& limit_;
  Bytes whole_;  ///< Empty if the archive comes as a stream.
  std::exception_ptr failure_;
  Archive archive_ = new_archive();
};

}  // namespace

bool starts_as_archive(std::string_view bytes) {
  // A tar file may end at once with a block of zeros, but so does much else.
  if (bytes.find_first_not_of('\0') >= 8) return false;
  const Archive trial = new_archive();
  if (archive_read_open_memory(trial.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) return true;
  if (archive_filter_count(trial.get()) > 1) return true;
  archive_entry* entry = nullptr;
  archive_read_next_header(trial.get(), &entry);
  return archive_format(trial.get()) != ARCHIVE_FORMAT_RAW;
}

std::vector<Member> expand_archive(LineReader& reader, ExpansionLimit& limit) {
  return Expansion(reader, limit).members();
}

}  // namespace strake::detail
