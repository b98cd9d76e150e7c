#include <set>

#include "tests/support/local.hpp"

namespace strake::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Returns the result of the check as "fault row column".
template <class T>
std::string verdict(const OwnArrays<T>& own, const CheckOptions& options = {}) {
  const CheckResult result = check(context(), Uploaded<T>(own).arrays(), options);
  return fmt::format("{} {} {}", to_string(result.fault), result.row, result.column);
}

struct Visited {
  Count line;
  Count index;
  Count slot;
  bool follows_padding;
};

/// Lists the entries of csr, csc, coo or ell arrays in checking order. The offsets must be valid.
template <class T>
std::vector<Visited> visit(const OwnArrays<T>& own) {
  const std::vector<Index>& indices = own.format == "csc" ? own.row_indices : own.column_indices;
  std::vector<Visited> entries;
  const auto add = [&](Count line, Count slot, bool follows_padding) {
    entries.push_back({line, Count{indices[slot]} - own.base, slot, follows_padding});
  };
  for (Count line = 0; line + 1 < std::ssize(own.offsets); ++line) {
    for (Count e = own.offsets[line]; e < own.offsets[line + 1]; ++e)
      add(line, e - own.offsets[0], false);
  }
  for (Count e = 0; own.format == "coo" && e < std::ssize(indices); ++e)
    add(Count{own.row_indices[e]} - own.base, e, false);
  for (Count place = 0; place < own.rows * own.width; ++place) {
    const Count slot = place % own.width * own.rows + place / own.width;
    if (indices[slot] != -1)
      add(place / own.width, slot, slot >= own.rows && indices[slot - own.rows] == -1);
  }
  return entries;
}

/// Returns the first row or column with invalid offsets, or −1.
Count bad_offsets(const std::vector<Index>& offsets, Count entries) {
  for (Count line = 0; line + 1 < std::ssize(offsets); ++line) {
    const bool adds_up =
        line + 2 < std::ssize(offsets) || Count{offsets.back()} - offsets[0] == entries;
    if (offsets[line + 1] < offsets[line] || !adds_up) return line;
  }
  return -1;
}

template <class T>
std::string naive_verdict(const OwnArrays<T>& own, const CheckOptions& options) {
  const bool by_column = own.format == "csc";
  if (const Count line = bad_offsets(own.offsets, std::ssize(own.values)); line >= 0) {
    return by_column ? fmt::format("invalid_offset -1 {}", line)
                     : fmt::format("invalid_offset {} -1", line);
  }
  std::set<std::pair<Count, Count>> seen;
  for (const auto [line, index, slot, follows_padding] : visit(own)) {
    const Count row = by_column ? index : line;
    const Count column = by_column ? line : index;
    const Exact value = exact(own.values[slot]);
    const bool is_out_of_order =
        follows_padding || (!seen.empty() && std::pair(line, index) < *seen.rbegin());
    const std::vector<std::pair<bool, const char*>> faults{
        {row < 0 || row >= own.rows || column < 0 || column >= own.cols, "invalid_index"},
        {options.sorted && is_out_of_order, "invalid_sorting"},
        {!seen.insert({line, index}).second, "duplicate_entry"},
        {options.type != MatrixType::general &&
             (options.triangle == Triangle::lower ? column > row : column < row),
         "invalid_fill"},
        {std::isinf(value.real()) || std::isinf(value.imag()), "inf"},
        {std::isnan(value.real()) || std::isnan(value.imag()), "nan"}};
    for (const auto& [holds, name] : faults) {
      if (holds) return fmt::format("{} {} {}", name, row, column);
    }
  }
  return "ok -1 -1";
}

template <class T>
OwnArrays<T> arrays_in(const Reference& a, const std::string& format, int base,
                       Count block_values = 1) {
  const auto host = local_matrix<T>(a).convert(format, base).transfer(Memory::host);
  const SparseArrays<T> from = host.arrays();
  const auto copied = []<class V>(const V* first, Count size) {
    return first != nullptr ? std::vector<V>(first, first + size) : std::vector<V>();
  };
  const Count lines = format.starts_with("gebs") ? 6 : (format == "csc" ? a.cols : a.size());
  return {format,
          a.size(),
          a.cols,
          copied(from.offsets, lines + 1),
          copied(from.row_indices, from.entries),
          copied(from.column_indices, from.entries),
          copied(from.values, from.entries * block_values),
          base,
          from.width};
}

template <class T>
void spoil(Random& random, OwnArrays<T>& own) {
  constexpr std::array kExtremes{std::numeric_limits<Index>::min(), -2, -1, 1 << 20,
                                 std::numeric_limits<Index>::max()};
  const std::array lists{&own.offsets, &own.row_indices, &own.column_indices};
  std::vector<Index>& list = *lists[random.below(3)];
  if (random.below(4) == 0 && !own.values.empty()) {
    const double bad = random.below(2) == 0 ? -kInfinity : std::nan("");
    own.values[random.below(std::ssize(own.values))] =
        rounded<T>(kComplexScalar<T> && random.below(2) == 0 ? Exact(1, bad) : Exact(bad));
  } else if (!list.empty()) {
    Index& victim = list[random.below(std::ssize(list))];
    victim =
        random.below(3) == 0 ? kExtremes[random.below(5)] : list[random.below(std::ssize(list))];
  }
}

template <class T>
class KernelCheck : public testing::Test {};
TYPED_TEST_SUITE(KernelCheck, PublicScalars);

TYPED_TEST(KernelCheck, ReportsTheSameFirstFaultAsANaiveCheck) {
  Random random(1, kComplexScalar<TypeParam>);
  std::set<std::string> kinds;
  for (int trial = 0; trial < 100; ++trial) {
    const Count size = trial % 10 == 0 ? 300 : 12;
    const Reference a = awkward(random, 1 + random.below(size), 1 + random.below(size));
    for (const std::string format : {"csr", "csc", "coo", "ell"}) {
      auto own = arrays_in<TypeParam>(a, format, static_cast<int>(random.below(2)));
      for (Index& offset : own.offsets) offset += trial % 2 * 10'000;
      for (Count faults = random.below(4); faults > 0; --faults) spoil(random, own);
      const CheckOptions options{random.below(4) == 0 ? MatrixType::symmetric : MatrixType::general,
                                 random.below(2) == 0 ? Triangle::lower : Triangle::upper,
                                 random.below(2) == 0};
      const std::string expected = naive_verdict(own, options);
      EXPECT_EQ(verdict(own, options), expected) << format << " in trial " << trial;
      kinds.insert(expected.substr(0, expected.find(' ')));
    }
  }
  EXPECT_EQ(kinds.size(), 8);
}

TYPED_TEST(KernelCheck, ChecksCorruptBlockFormatsLikeTheirScalarPattern) {
  Random random(2, kComplexScalar<TypeParam>);
  for (int trial = 0; trial < 60; ++trial) {
    auto own = arrays_in<TypeParam>(awkward(random, 11, 17),
                                    trial % 2 == 0 ? "gebsr:2x3" : "gebsc:2x3:col", 0, 6);
    EXPECT_EQ(verdict(own, {.sorted = true}), "ok -1 -1");
    for (int fault = 0; fault < 3; ++fault) spoil(random, own);
    // With finite values, the blocks are checked like the entries of a 6 x 6 matrix.
    std::fill(own.values.begin(), own.values.end(), TypeParam(1));
    OwnArrays<TypeParam> pattern = own;
    pattern.format = trial % 2 == 0 ? "csr" : "csc";
    pattern.rows = pattern.cols = 6;
    pattern.values.resize(own.values.size() / 6);
    const CheckOptions options{.sorted = trial % 4 < 2};
    EXPECT_EQ(split(verdict(own, options), ' ').at(0),
              split(naive_verdict(pattern, options), ' ').at(0));
  }
}

TEST(KernelCheckBlocks, NameTheEntryInsideABlock) {
  OwnArrays<double> own{
      "gebsr:2x2", 4, 4, {0, 1, 3}, {}, {0, 0, 1}, {1, 0, 2, 3, 1, 1, 1, 1, 4, 0, 5, 6}};
  const CheckOptions lower{MatrixType::triangular, Triangle::lower};
  EXPECT_EQ(verdict(own, lower), "ok -1 -1");
  EXPECT_EQ(verdict(own, {MatrixType::hermitian, Triangle::upper}), "invalid_fill 1 0");
  own.values[9] = 7;
  EXPECT_EQ(verdict(own, lower), "invalid_fill 2 3");
  own.values[6] = kInfinity;
  EXPECT_EQ(verdict(own), "inf 3 0");
  own.format = "gebsc:2x2:col";
  std::swap(own.row_indices, own.column_indices);
  EXPECT_EQ(verdict(own), "inf 0 3");
}

TEST(KernelCheckCalls, AllocateNothingWithTheCallersWorkspace) {
  const Uploaded<double> twice({"csr", 1, 9, {0, 3}, {}, {5, 2, 5}, {1, 2, 3}});
  Buffer<std::byte> workspace(device(), static_cast<Count>(check_workspace_bytes(twice.arrays())));
  const Count allocations = device().counters().allocations;
  const CheckResult result =
      check(context(), twice.arrays(), {}, {workspace.data(), workspace.bytes()});
  EXPECT_EQ(device().counters().allocations, allocations);
  EXPECT_EQ(result.position, 2);
  EXPECT_EQ(result.message, "the entry in row 1, column 6 is stored twice");
}

TEST(KernelCheckCalls, RefuseAWorkspaceThatIsTooSmall) {
  const Uploaded<double> twice({"csr", 1, 9, {0, 3}, {}, {5, 2, 5}, {1, 2, 3}});
  Buffer<std::byte> workspace(device(), static_cast<Count>(check_workspace_bytes(twice.arrays())));
  EXPECT_CONTAINS(error_of([&] {
                    check(context(), twice.arrays(), {}, {workspace.data(), 8});
                  }),
                  fmt::format("the call needs {}", workspace.bytes()));
}

TEST(KernelCheckCalls, CheckTheOffsetsOfAMatrixWithNoRows) {
  EXPECT_EQ(verdict<double>({"csr", 0, 0, {0}, {}, {}, {}}), "ok -1 -1");
  EXPECT_EQ(verdict<double>({"csr", 0, 1, {0}, {}, {0}, {1}}), "invalid_offset 0 -1");
}

TEST(KernelCheckCalls, ThrowOnInvalidArguments) {
  const Uploaded<double> sound({"csr", 1, 1, {0, 1}, {}, {0}, {1}});
  const auto error_after = [&](const auto& change) {
    SparseArrays<double> arrays = sound.arrays();
    change(arrays);
    return error_of([&] { check(context(), arrays); });
  };
  EXPECT_EQ(error_after([](auto& a) { a.offsets = nullptr; }),
            "invalid_argument: offsets is a null pointer");
  EXPECT_CONTAINS(error_after([](auto& a) { a.rows = -1; }),
                  "invalid_argument: a matrix cannot have -1 rows");
  EXPECT_CONTAINS(error_after([](auto& a) { a.format = "gebsr:0x2"; }), "invalid_argument");
  EXPECT_CONTAINS(error_after([](auto& a) { a.format = "sellp"; }), "but not sellp");
  EXPECT_CONTAINS(error_after([](auto& a) { a.base = 2; }), "0 or 1, not 2");
  EXPECT_CONTAINS(error_after([](auto& a) { a.memory = Memory::host; }),
                  device().backend() == Backend::cuda ? "is said to lie on the host" : "no error");
}

}  // namespace
}  // namespace strake::test
