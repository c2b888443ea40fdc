# shellcheck shell=sh source-path=SCRIPTDIR
# gcc and g++ optimise and link; the binaries must be the same byte for byte.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require gcc gcc
require g++ g++

awk -f "$WORKLOADS/generate_c.awk" >generated.c
gcc -O2 -g -ffile-prefix-map="$PWD"=. generated.c -o generated
g++ -O1 -std=c++17 "$WORKLOADS/templates.cpp" -o templates
sha256sum generated templates
./generated
./templates
