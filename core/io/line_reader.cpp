#include "core/io/line_reader.hpp"

#include <utility>

#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace

std::string unterminated_warning(const std::string& name, Count line) {
  return fmt::format(
      "{}, line {}: the file ends without a newline, so its last number may be cut short", name,
      line);
}

LineReader::LineReader(FileName path)
    : file_(std::move(path)), buffer_(std::make_unique_for_overwrite<Storage>()) {
  refill();
  if (std::string_view(buffer_->data(), filled_).starts_with(kByteOrderMark)) {
    cursor_ = kByteOrderMark.size();
  }
}

void LineReader::refill() {
  std::memmove(buffer_->data(), buffer_->data() + cursor_, filled_ - cursor_);
  buffer_offset_ += static_cast<Count>(cursor_);
  filled_ -= std::exchange(cursor_, 0);
  filled_ += file_.read(buffer_->data() + filled_, buffer_->size() - filled_);
}

bool LineReader::next_after_refill(std::string_view& line) {
  refill();
  if (filled_ == 0) return false;
  const std::size_t newline = std::string_view(buffer_->data(), filled_).find('\n');
  if (newline == std::string_view::npos) {
    take(line, filled_, 0);
    const bool ends_in_number = line.find_last_of("0123456789.") == line.size() - 1 &&
                                line.find_first_of("%#") == std::string_view::npos;
    if (ends_in_number) unterminated_line_ = line_number_;
  } else {
    take(line, newline, 1);
  }
  return true;
}

void LineReader::put_back(std::string_view line) {
  cursor_ = line.data() - buffer_->data();
  --line_number_;
}

std::string_view LineReader::next_bytes() {
  if (cursor_ == filled_) refill();
  const std::string_view bytes = buffered();
  cursor_ = filled_;
  return bytes;
}

void LineReader::restrict_to(Count begin, Count end, std::optional<Count> lines_before) {
  // The byte before `begin` belongs to a line that starts earlier, so that line is dropped. A
  // byte-order mark belongs to no line.
  const bool may_follow_mark = begin == std::ssize(kByteOrderMark);
  buffer_offset_ = may_follow_mark ? 0 : std::max<Count>(begin - 1, 0);
  cursor_ = filled_ = 0;
  end_ = end;
  knows_line_numbers_ = false;
  file_.seek(buffer_offset_);
  bool starts_line = begin == 0;
  if (may_follow_mark) {
    refill();
    starts_line = buffered().starts_with(kByteOrderMark);
    cursor_ = std::min(filled_, kByteOrderMark.size() - (starts_line ? 0 : 1));
  }
  std::string_view partial;
  if (!starts_line) next(partial);
  knows_line_numbers_ = lines_before.has_value();
  line_number_ = lines_before.value_or(0);
  unterminated_line_ = 0;
}

void LineReader::refuse(std::string_view why) const {
  if (!knows_line_numbers_) {
    fail(ErrorCode::invalid_input, "{}, before byte {}: {}", file_.path(), offset(), why);
  }
  fail(ErrorCode::invalid_input, "{}, line {}: {}", file_.path(), std::max<Count>(line_number_, 1),
       why);
}

void LineReader::refuse_long(std::string_view line) const {
  const bool has_carriage_returns = line.find('\r') < line.size() - 1;
  refuse(fmt::format("the line is longer than the limit of {} bytes{}", kLongestLine,
                     has_carriage_returns ? "; bare CR line ends are not read" : ""));
}

}  // namespace strake::detail
