// From HTTP to an order. All that can be refused without the other ranks is refused here.
#pragma once

#include <httplib.h>

#include <list>

#include "memory_file.hpp"
#include "order.hpp"

namespace strake::cli {

class Request {
 public:
  /// Routes it, and takes the fields of its query.
  explicit Request(const httplib::Request& http);

  void read_body(const httplib::Request& http, const httplib::ContentReader& reader);
  /// Checks the fields, once all are there.
  const Order& complete();

  /// Puts back the names by which the client knows its uploads.
  void rename_uploads(std::string& message) const;

 private:
  struct Upload {
    std::string name;
    MemoryFile file;
  };

  void set(const std::string& field, std::string value);
  void take_json(const std::string& text);
  void gather_options();
  void check_file(const std::string& field) const;
  [[nodiscard]] const Upload* upload_at(const std::string& path) const;
  [[nodiscard]] std::string identity_of(const std::string& field) const;

  Order order_;
  std::list<Upload> uploads_;
};

}  // namespace strake::cli
