// A server that is not linked to Moat. A long name kills it on glibc. Under `moat run`, the name is
// cut, the bug is reported, and every client is still answered.
#include "listener.h"

int main(void) {
    serve(greet);
}
