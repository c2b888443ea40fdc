#ifndef MOAT_SANDBOX_HOST_PROCESS_IMAGE_HPP
#define MOAT_SANDBOX_HOST_PROCESS_IMAGE_HPP

#include "descriptor.hpp"

namespace moat::detail {

// The child's executable: the file that the options name, or else the copy inside the host.
descriptor open_program(const core &owner, const moat_process_module &module);

} // namespace moat::detail

#endif
