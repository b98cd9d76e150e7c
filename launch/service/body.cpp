#include "body.hpp"

#include <algorithm>

#include "connections.hpp"

namespace strake::cli {

bool Body::refuse(int status, const char* message) {
  refusal_.emplace(status, status == 507 ? ErrorCode::out_of_memory : ErrorCode::invalid_argument,
                   message);
  return false;
}

bool Body::begin_part(const std::string& field, const std::string& file_name) {
  if (parts_.size() >= kMostFields) return refuse(413, "there are over 100 fields");
  Part& part = parts_.emplace_back();
  part.field = field;
  part.name = file_name;
  if (!file_name.empty()) part.upload.emplace();
  return true;
}

bool Body::receive(std::string_view bytes) {
  constexpr std::size_t kMostTextBytes = 1 << 20;
  bytes_ += std::ssize(bytes);
  if (bytes_ > kMostBodyBytes) return refuse(413, "the body is 2 GiB or more; give a path instead");
  Part& part = parts_.back();
  if (part.upload)
    return part.upload->append(bytes) || refuse(507, "there is no memory for the body");
  return part.text.append(bytes).size() <= kMostTextBytes ||
         refuse(413, "JSON or a field is over 1 MiB; upload large data as a file");
}

void Body::read(const httplib::Request& http, const httplib::ContentReader& reader,
                const std::string& plain_field, bool is_raw) {
  const auto take = [&](const char* data, std::size_t count) {
    if (count == 0) return true;
    Connection::current().note_activity();
    if (parts_.empty()) {  // No matrix file starts as JSON does, and curl's -d names no type.
      const bool is_json = plain_field.empty() || (*data == '{' && !is_raw) ||
                           http.get_header_value("Content-Type").starts_with("application/json");
      is_json ? begin_part("", "") : begin_part(plain_field, "the body");
    }
    return receive({data, count});
  };
  const auto begin = [&](const auto& part) { return begin_part(part.name, part.filename); };
  const bool is_whole = http.is_multipart_form_data() ? reader(begin, take) : reader(take);
  if (!is_whole && !refusal_) refuse(400, "the body is malformed, or stopped short");
  if (refusal_) throw Refusal(*refusal_);
}

const Body::Part* Body::upload_at(const std::string& path) const {
  const auto found = std::ranges::find_if(
      parts_, [&](const Part& part) { return part.upload && part.upload->path() == path; });
  return found != parts_.end() ? &*found : nullptr;
}

void Body::rename_uploads(std::string& message) const {
  for (const Part& part : parts_) {
    if (!part.upload) continue;
    const std::string path = part.upload->path();
    for (std::size_t at = message.find(path); at != std::string::npos;
         at = message.find(path, at)) {
      const bool is_longer =
          std::isdigit(static_cast<unsigned char>(message[at + path.size()])) != 0;
      if (!is_longer) message.replace(at, path.size(), part.name);
      at += is_longer ? path.size() : part.name.size();
    }
  }
}

}  // namespace strake::cli
