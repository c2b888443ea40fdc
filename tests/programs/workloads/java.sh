# shellcheck shell=sh source-path=SCRIPTDIR
# Java, run from source so that javac and the JIT compilers work too.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require java default-jdk-headless

java -Xmx256m -XX:-UsePerfData "$WORKLOADS/NativeMemory.java"
