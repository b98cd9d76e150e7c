#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

namespace strake::test {

inline std::string environment(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

/// The folder of third-party test matrices, which are not part of the project.
inline std::filesystem::path data_folder() {
  return environment("STRAKE_TEST_DATA", STRAKE_DEFAULT_TEST_DATA);
}

inline std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// The rows of a tab-separated file, keyed by the names in its first line.
inline std::vector<std::map<std::string, std::string>> read_table(
    const std::filesystem::path& path) {
  const std::vector<std::string> lines = split(contents_of(path), '\n');
  const std::vector<std::string> names = split(lines.at(0), '\t');
  std::vector<std::map<std::string, std::string>> rows(lines.size() - 1);
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const std::vector<std::string> fields = split(lines[r + 1], '\t');
    for (std::size_t f = 0; f < fields.size(); ++f) rows[r][names.at(f)] = fields[f];
  }
  return rows;
}

inline std::filesystem::path make_scratch_folder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "strake-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  return pattern;
}

}  // namespace strake::test
