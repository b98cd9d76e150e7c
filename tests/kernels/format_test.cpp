#include "core/formats/format.hpp"

#include "tests/support/local.hpp"

namespace strake::test {
namespace {

template <class T>
Column product_of(const LocalMatrix<T>& matrix, const Column& x) {
  const Buffer<T> on_x = upload<T>(x);
  Buffer<T> y(device(), matrix.arrays().rows);
  matrix.multiply(on_x.data(), y.data());
  return download(y);
}

template <class T>
class KernelFormats : public testing::Test {};
TYPED_TEST_SUITE(KernelFormats, PublicScalars);

TYPED_TEST(KernelFormats, MatchTheReferenceForEveryShape) {
  Random random(1, kComplexScalar<TypeParam>);
  for (const Reference& a :
       {Reference(0, 0), Reference(0, 3), Reference(4, 0), Reference(7, 5), awkward(random, 1, 1),
        awkward(random, 67, 41), awkward(random, 29, 101), random.sparse(5, 1500, 1400, 1500),
        random.sparse(9, 6000, 3, 6000), arrow(random, 300)}) {
    const auto csr = local_matrix<TypeParam>(a);
    const Column x = random.column(a.cols);
    for (const std::string& format : test_formats()) {
      SCOPED_TRACE(fmt::format("{} x {} as {}", a.size(), a.cols, format));
      const auto converted = csr.convert(format, static_cast<int>(random.below(2)));
      EXPECT_EQ(reference_of(converted), loses_zeros(format) ? without_zeros(a) : a);
      EXPECT_LE(relative_error(product_of(converted, x), a.times(x)), 20 * kUnit<TypeParam>);
    }
  }
}

TYPED_TEST(KernelFormats, PreserveTheMatrixThroughRandomConversionsAndTransfers) {
  Random random(2, kComplexScalar<TypeParam>);
  const std::vector<std::string> formats = test_formats();
  for (int trial = 0; trial < 25; ++trial) {
    Reference a = awkward(random, random.below(60), random.below(60));
    auto matrix = local_matrix<TypeParam>(a);
    std::string chain;
    for (int step = 0; step < 5; ++step) {
      const std::string& format = formats[random.below(std::ssize(formats))];
      matrix = matrix.convert(format, static_cast<int>(random.below(2)))
                   .transfer(random.below(2) == 0 ? Memory::host : Memory::device);
      if (loses_zeros(format)) a = without_zeros(a);
      chain += " " + format;
    }
    EXPECT_EQ(reference_of(matrix), a) << chain;
  }
}

TEST(KernelLayouts, MatchTheExamplesInTheManual) {
  const auto csr = local_matrix<double>(from_dense({{1, 0, 2, 0}, {0, 0, 0, 3}, {4, 5, 6, 0}}));
  const auto drawn = [&](const std::string& format, int base = 0) {
    const auto host = csr.convert(format, base).transfer(Memory::host);
    const SparseArrays<double> a = host.arrays();
    const Shape shape{Format::parse(format), 3, 4, a.entries};
    const std::array parts{a.offsets, a.row_indices, a.column_indices, a.lengths, a.links};
    std::string text;
    for (int part = 0; part < kPartCount; ++part) {
      for (Count i = 0; i < shape.size_of(ArrayPart{part}); ++i)
        text += parts[part][i] < 0 ? "*" : std::to_string(parts[part][i]);
      text += parts[part] != nullptr ? " " : "";
    }
    for (Count i = 0; i < shape.value_count(); ++i) text += fmt::format("{}", a.values[i]);
    return text;
  };
  EXPECT_EQ(drawn("csr"), "0236 023012 123456");
  EXPECT_EQ(drawn("csr", 1), "1347 134123 123456");
  EXPECT_EQ(drawn("csc"), "02356 022021 145263");
  EXPECT_EQ(drawn("coo"), "001222 023012 123456");
  EXPECT_EQ(drawn("dense"), "104005206030");
  EXPECT_EQ(drawn("csrcoo"), "0236 001222 023012 123456");
  EXPECT_EQ(drawn("csrd"), "0247 02*3201 1203645");
  EXPECT_EQ(drawn("csrlist"), "023 001222*** 023012*** 1**45**** 123456000");
  EXPECT_EQ(drawn("ell"), "0302*1**2 134205006");
  EXPECT_EQ(drawn("ell", 1), "1413*2**3 134205006");
  EXPECT_EQ(drawn("ellpackt"), "02*3**012 120300456");
  EXPECT_EQ(drawn("elld"), "02**3*201 120030645");
  EXPECT_EQ(drawn("ellrt:2"), "02**3***012* 213 120030004560");
  EXPECT_EQ(drawn("sellp:2:1"), "0410 032*0*1*2* 1320405060");
  EXPECT_EQ(drawn("bcsr:2"), "024 0101 1000200345006000");
  EXPECT_EQ(drawn("gebsr:2x3:col"), "023 010 100020030000405060");
  EXPECT_EQ(drawn("gebsc:2x3"), "023 010 102000456000000300");
}

TEST(KernelLayouts, WrapUnsortedOneBasedArraysWithoutACopy) {
  Random random(3, false);
  const Reference a = random.sparse(40, 400, 300, 400);
  OwnArrays<double> own = csr_of<double>(a);
  for (Count i = 0; i < a.size(); ++i) {
    std::reverse(own.column_indices.begin() + own.offsets[i],
                 own.column_indices.begin() + own.offsets[i + 1]);
    std::reverse(own.values.begin() + own.offsets[i], own.values.begin() + own.offsets[i + 1]);
  }
  own.base = 1;
  for (Index& column : own.column_indices) ++column;
  for (Index& offset : own.offsets) offset += 10'000;
  const Uploaded<double> uploaded(own);
  const LocalMatrix<double> wrapped(context(), uploaded.arrays());
  EXPECT_EQ(wrapped.arrays().values, uploaded.arrays().values);
  EXPECT_EQ(reference_of(wrapped), a);
  const Column x = random.column(a.cols);
  EXPECT_EQ(product_of(wrapped, x), a.times(x));
}

TEST(KernelLayouts, SumDuplicateEntries) {
  OwnArrays<double> own{"coo", 2, 3, {}, {1, 0, 1, 1}, {2, 0, 2, 0}, {1, 2, 4, 8}};
  EXPECT_EQ(reference_of(LocalMatrix<double>(context(), Uploaded(own).arrays())),
            from_dense({{2, 0, 0}, {8, 0, 5}}));
}

TEST(KernelLayouts, RefuseAnIndexOutOfRange) {
  OwnArrays<double> own{"coo", 2, 3, {}, {1, 0, 1, 1}, {2, 0, 2, 0}, {1, 2, 4, 8}};
  own.values[0] = std::nan("");
  own.column_indices[3] = 3;
  EXPECT_CONTAINS(error_of([&] { return LocalMatrix<double>(context(), Uploaded(own).arrays()); }),
                  "invalid_index: the entry in row 2, column 4");
}

TEST(KernelLayouts, InsertIntoCsrlistBeyondItsSpareSlots) {
  Random random(4, false);
  for (const int base : {0, 1}) {
    Reference a = awkward(random, 6, 9);
    auto list = local_matrix<double>(a).convert("csrlist", base);
    const Column x = random.column(9);
    for (int step = 0; step < 60; ++step) {
      const Count i = random.below(6);
      const Count j = random.below(9);
      list.insert(i, j, rounded<double>(a.at(i, j) = random.value()));
      ASSERT_EQ(product_of(list, x), a.times(x));
    }
    EXPECT_EQ(reference_of(list), a);
    EXPECT_CONTAINS(error_of([&] { list.insert(6, 0, 1); }), "outside a 6 x 9");
    EXPECT_CONTAINS(error_of([&] { list.convert("csr").insert(0, 0, 1); }), "only csrlist");
  }
}

TEST(KernelLayouts, StoreAnArrowMatrixOrRefuseItWithTheSizeNeeded) {
  Random random(5, false);
  const Reference a = arrow(random, 50'000);
  const auto csr = local_matrix<double>(a);
  const Column x = random.column(a.cols);
  for (const std::string format :
       {"csr", "csc", "coo", "csrcoo", "csrd", "csrlist", "sellp", "bcsr:3", "gebsc:2x3"}) {
    EXPECT_EQ(product_of(csr.convert(format), x), a.times(x)) << format;
  }
  for (const std::string format : {"ell", "ellpackt", "elld", "ellrt", "dense"}) {
    device().reset_peak();
    EXPECT_CONTAINS(error_of([&] { return csr.convert(format); }),
                    "would need 2500000000 values in");
    EXPECT_LE(device().counters().peak_bytes, device().counters().live_bytes + 64);
  }
}

TEST(KernelLayouts, NeedNoMoreWorkspaceThanTheLargerOfInputAndOutput) {
  Random random(6, false);
  for (const Reference& a :
       {laplace2d(30), tridiagonal(2000, 0, 1, 0), random.sparse(1500, 1000, 1, 1000),
        random.sparse(60, 900, 500, 900)}) {
    const auto live = [] { return device().counters().live_bytes; };
    std::size_t before = live();
    const auto csr = local_matrix<float>(a);
    const std::size_t csr_bytes = live() - before;
    const auto expect_frugal = [&](const LocalMatrix<float>& input, std::size_t input_bytes,
                                   const std::string& format) {
      before = live();
      device().reset_peak();
      auto output = input.convert(format);
      EXPECT_LE(device().counters().peak_bytes - live(), std::max(input_bytes, live() - before))
          << input.arrays().format << " to " << format << ", " << a.size() << " rows";
      return output;
    };
    for (const std::string& format : test_formats()) {
      const auto there = expect_frugal(csr, csr_bytes, format);
      expect_frugal(there, live() - before, "csr");
    }
  }
}

TEST(HostFormats, ExpandToTheirFullNames) {
  EXPECT_EQ(full_format_name("SELLP:8"), "sellp:8:1");
  EXPECT_EQ(full_format_name("gebsc:2x3:col"), "gebsc:2x3:col");
}

TEST(HostFormats, RefuseUnknownOrMalformedNames) {
  const auto refusal = [](const char* name) {
    return error_of([&] { return full_format_name(name); });
  };
  EXPECT_CONTAINS(refusal("selp"), "did you mean 'sellp'?");
  EXPECT_CONTAINS(refusal(""), "there is no format");
  for (const char* name : {"csr:2", "ellrt:0", "ellrt:", "sellp:8:8:8", "bcsr:2x3", "bcsr:1025",
                           "gebsr:2x", "gebsr:2x2x2", "gebsr:2x2:up", "bcsr:99999999999"}) {
    EXPECT_CONTAINS(refusal(name), "must be spelt");
  }
}

}  // namespace
}  // namespace strake::test
