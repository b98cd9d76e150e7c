#pragma once

#include <array>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/io/input_file.hpp"

namespace strake::detail {

inline bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

inline std::string_view skip_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

inline std::string_view trimmed(std::string_view text) {
  text = skip_blanks(text);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// The warning about a file whose last line has no newline.
std::string unterminated_warning(const std::string& name, Count line);

/// Reads a file, or a byte range of one, a line at a time in bounded memory.
class LineReader {
 public:
  /// The limit bounds the buffer, even for a file with no newlines. 1 MiB is far more than a line
  /// of numbers needs.
  static constexpr std::size_t kLongestLine = std::size_t{1} << 20U;

  explicit LineReader(FileName path);

  [[nodiscard]] const InputFile& file() const { return file_; }
  /// The byte at which the next line starts.
  [[nodiscard]] Count offset() const { return buffer_offset_ + static_cast<Count>(cursor_); }
  /// The number of the line last read, counted from 1.
  [[nodiscard]] Count line_number() const { return line_number_; }
  /// The number of the file's last line if it has been read and ends in a digit or point with no
  /// newline, and otherwise 0. Such a file may have been truncated.
  [[nodiscard]] Count unterminated_line() const { return unterminated_line_; }

  /// The bytes that are buffered but not yet consumed.
  [[nodiscard]] std::string_view buffered() const {
    return {buffer_->data() + cursor_, filled_ - cursor_};
  }

  /// Gets the next line, which stays valid until the next call. Returns false at the end.
  bool next(std::string_view& line) {
    if (offset() >= end_) return false;
    const void* newline = std::memchr(buffer_->data() + cursor_, '\n', filled_ - cursor_);
    if (newline == nullptr) return next_after_refill(line);
    take(line, static_cast<const char*>(newline) - (buffer_->data() + cursor_), 1);
    return true;
  }

  /// Undoes the last next().
  void put_back(std::string_view line);
  /// Gets the next bytes, whatever their lines, until the next call. They are empty at the end.
  std::string_view next_bytes();

  /// Continues with the lines that start in the bytes [begin, end) of a seekable file. Without
  /// `lines_before`, lines are counted from `begin`, and messages give byte offsets instead.
  void restrict_to(Count begin, Count end, std::optional<Count> lines_before);

  /// Throws invalid_input about the line last read.
  [[noreturn]] void refuse(std::string_view why) const;

 private:
  using Storage = std::array<char, 2 * kLongestLine>;

  void take(std::string_view& line, std::size_t length, std::size_t terminator) {
    line = {buffer_->data() + cursor_, length};
    cursor_ += length + terminator;
    ++line_number_;
    if (length > kLongestLine) refuse_long(line);
  }
  bool next_after_refill(std::string_view& line);
  void refill();
  [[noreturn]] void refuse_long(std::string_view line) const;

  InputFile file_;
  std::unique_ptr<Storage> buffer_;
  Count buffer_offset_ = 0;
  std::size_t cursor_ = 0;
  std::size_t filled_ = 0;
  Count end_ = std::numeric_limits<Count>::max();
  Count line_number_ = 0;
  Count unterminated_line_ = 0;
  bool knows_line_numbers_ = true;
};

}  // namespace strake::detail
