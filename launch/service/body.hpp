#pragma once

#include <httplib.h>

#include <list>

#include "memory_file.hpp"
#include "order.hpp"

namespace strake::cli {

constexpr std::size_t kMostFields = 100;

/// An HTTP body, read within the limits.
class Body {
 public:
  struct Part {
    std::string field;  ///< Empty for JSON.
    std::string text;
    std::optional<MemoryFile> upload;
    std::string name;  ///< By which the client knows the upload.
  };

  /// One that is neither a form nor JSON is an upload for `plain_field`, unless that is empty.
  void read(const httplib::Request& http, const httplib::ContentReader& reader,
            const std::string& plain_field, bool is_raw);

  [[nodiscard]] const std::list<Part>& parts() const { return parts_; }
  /// Null if no upload has that path.
  [[nodiscard]] const Part* upload_at(const std::string& path) const;
  /// Puts the uploads' names in place of their paths.
  void rename_uploads(std::string& message) const;

 private:
  // These return false to stop the reader.
  bool begin_part(const std::string& field, const std::string& file_name);
  bool receive(std::string_view bytes);
  bool refuse(int status, const char* message);

  std::list<Part> parts_;
  std::int64_t bytes_ = 0;
  std::optional<Refusal> refusal_;
};

}  // namespace strake::cli
