#include "whole_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <strake/error.hpp>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace strake::cli {

std::int64_t size_of_file(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (!error) return static_cast<std::int64_t>(size);
  throw Error(ErrorCode::invalid_input, fmt::format("cannot read {}: {}", path, error.message()));
}

std::string contents_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 1 << 14> piece{}; file;)
    bytes.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  if (file.eof()) return bytes;
  throw Error(ErrorCode::invalid_input,
              fmt::format("cannot read {}: {}", path, std::strerror(errno)));
}

std::string stamp_of(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return "none";
  return fmt::format("{}-{}-{}.{}-{}.{}", file.st_ino, file.st_size, file.st_mtim.tv_sec,
                     file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

}  // namespace strake::cli
