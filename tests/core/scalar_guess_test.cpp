#include "core/io/scalar_guess.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <complex>
#include <vector>

namespace strake::test {
namespace {

using detail::ScalarGuess;
using Values = std::vector<double>;

ScalarGuess guess_doubles(const Values& values) {
  std::vector<std::uint64_t> bits(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) bits[i] = std::bit_cast<std::uint64_t>(values[i]);
  return detail::guess_scalar(bits);
}

/// Guesses the scalar type of the values times `factor`, stored in complex single precision.
ScalarGuess guess_singles(const Values& values, std::complex<double> factor) {
  std::vector<std::uint64_t> bits(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::complex<float> value(values[i] * factor);
    bits[i] = std::uint64_t{std::bit_cast<std::uint32_t>(value.real())} << 32U |
              std::bit_cast<std::uint32_t>(value.imag());
  }
  return detail::guess_scalar(bits);
}

bool is_real(ScalarGuess guess) {
  return guess == ScalarGuess::real || guess == ScalarGuess::likely_real;
}

template <class Term>
Values sequence(int count, Term term) {
  Values values(count);
  for (int i = 0; i < count; ++i) values[i] = term(i + 1);
  return values;
}

Values computed() {
  return sequence(300, [](int i) { return std::sin(i); });
}

std::vector<Values> ordinary_values() {
  return {{1},
          {2, -1},
          {4, -1},
          {4.5, -1},
          {26, -1},
          {4096, -1024},
          {0.1},
          {2.1, -1},
          {4e30, -1e30},
          {4, -1, 1e30},
          {4, -1, 0x1p40},
          {5, 6},
          computed(),
          sequence(300, [](int i) { return i; }),
          sequence(300, [](int i) { return i / 7.0; }),
          sequence(300, [](int i) { return 1e6 + i; }),
          sequence(300, [](int i) { return 0.37 + 1e-8 * std::sin(i); }),
          sequence(300, [](int i) { return static_cast<float>(std::sin(i)); }),
          sequence(300, [](int i) { return std::pow(10, 15 * std::sin(i)); }),
          sequence(40, [](int i) { return std::ldexp(1, i - 20); })};
}

TEST(HostScalarGuess, ClassifiesOrdinaryDoublesAsReal) {
  for (const Values& values : ordinary_values())
    EXPECT_TRUE(is_real(guess_doubles(values))) << testing::PrintToString(values);
  for (int n = 2; n < 500; ++n) {
    const double h = 1.0 / n;
    for (const double diagonal : {2, 4, 6})
      EXPECT_TRUE(is_real(guess_doubles({diagonal / (h * h), -1 / (h * h)}))) << n;
  }
  EXPECT_TRUE(is_real(guess_doubles({})));
  EXPECT_TRUE(is_real(guess_doubles({0, -0.0})));
}

TEST(HostScalarGuess, NeverClassifiesComplexSinglesAsReal) {
  for (const Values& values : ordinary_values()) {
    EXPECT_FALSE(is_real(guess_singles(values, 1))) << testing::PrintToString(values);
    EXPECT_FALSE(is_real(guess_singles(values, {0, 1}))) << testing::PrintToString(values);
  }
  EXPECT_FALSE(is_real(guess_singles({4, -1}, {1, 0.5})));
  EXPECT_FALSE(is_real(guess_singles(computed(), {1, 1e-9})));
  EXPECT_EQ(guess_singles(computed(), {1, 0.3}), ScalarGuess::complex);
}

}  // namespace
}  // namespace strake::test
