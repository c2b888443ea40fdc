# shellcheck shell=sh source-path=SCRIPTDIR
# sqlite3, with a sorter that uses threads.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require sqlite3 sqlite3

sqlite3 -bail shop.db <"$WORKLOADS/shop.sql"
