#include "commands.hpp"

namespace strake::cli {

ExitStatus run_info(const Arguments& arguments, Printer& printer) {
  const Options options = gather_options(arguments);
  const Context context(MPI_COMM_WORLD, options);
  printer.warnings(context);
  Input input(context, arguments.matrix);
  return with_scalar(options, input.is_complex(), [&]<class T>(T /*zero*/) {
    printer.info(Matrix<T>(std::move(input), options).info());
    return kDone;
  });
}

}  // namespace strake::cli
