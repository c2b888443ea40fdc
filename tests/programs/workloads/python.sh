# shellcheck shell=sh source-path=SCRIPTDIR
# Python with every object on malloc.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require /usr/bin/python3 python3

PYTHONMALLOC=malloc PYTHONHASHSEED=0 /usr/bin/python3 -B "$WORKLOADS/objects.py"
