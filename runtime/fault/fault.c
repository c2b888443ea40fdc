#include "fault/fault.h"

void fault_configure(const struct options *options) {
    (void)options;
}
