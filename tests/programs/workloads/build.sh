# shellcheck shell=sh source-path=SCRIPTDIR
# A parallel build of Moat's own library, with CMake, make and gcc.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require cmake cmake

cmake -S "$WORKLOADS/../../.." -B . -DCMAKE_BUILD_TYPE=Release >/dev/null
make --silent --jobs=8 >/dev/null
cksum libmoat.so
