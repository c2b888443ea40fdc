# shellcheck shell=sh source-path=SCRIPTDIR
# Perl, with interpreter threads and fork.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require perl perl

perl "$WORKLOADS/text_index.pl"
