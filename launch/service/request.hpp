// From HTTP to an order. All that can be refused without the other ranks is refused here.
#pragma once

#include "body.hpp"

namespace strake::cli {

class Request {
 public:
  /// Finds the request's route, and takes the fields of its query.
  explicit Request(const httplib::Request& http);

  void read_body(const httplib::Request& http, const httplib::ContentReader& reader);
  /// Checks the fields, once all are there.
  const Order& complete();

  [[nodiscard]] Action action() const { return order_.action; }
  [[nodiscard]] const Body& body() const { return body_; }

 private:
  void set(const std::string& field, std::string value);
  void take_member(const std::string& field, const Json& value);
  void take_json(const std::string& text);
  void gather_options();
  void check_body_is_not_empty() const;
  void check_file(const std::string& field) const;
  [[nodiscard]] std::string identity_of(const std::string& field) const;

  Order order_;
  bool declares_body_;
  Body body_;
};

}  // namespace strake::cli
