#include "os/confinement.h"

void (*before_confinement)(void);
