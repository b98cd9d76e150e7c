// What a build without cuDSS has in its place.
#include "dist/direct/cudss.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

bool may_have_cudss(Runtime& /*runtime*/) { return false; }

std::optional<std::string> why_no_cudss(Runtime& /*runtime*/) { return "this build has no cuDSS"; }

template <class T>
std::unique_ptr<WholeFactors<T>> analyse_with_cudss(Problem<T>& /*problem*/) {
  fail(ErrorCode::unavailable, "this build has no cuDSS");
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<WholeFactors<T>> analyse_with_cudss(Problem<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
