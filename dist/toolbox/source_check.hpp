#pragma once

#include "core/toolbox/check.hpp"
#include "dist/io/source.hpp"

namespace strake::detail {

/// Checks a file's entries as they are stored, or a generator's, in the order in which `format`
/// would hold them: by row, by column, or in file order for COO. This is collective.
CheckResult check_source(Source& source, const Format& format, const CheckOptions& declared);

}  // namespace strake::detail
