# shellcheck shell=sh source-path=SCRIPTDIR
# Node, with workers, the thread pool and a child process.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require node nodejs

node "$WORKLOADS/buffers.js"
