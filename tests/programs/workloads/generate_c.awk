# Prints a C program of many functions with loops and branches for the optimiser to work on.
BEGIN {
    FUNCTIONS = 60
    print "#include <stdio.h>"
    print "static unsigned table[64];"
    print "unsigned step0(unsigned value) { return value + 1; }"
    for (number = 1; number <= FUNCTIONS; number++) {
        print "unsigned step" number "(unsigned value) {"
        print "    for (unsigned round = 0; round < " 3 + number % 9 "; round++) {"
        print "        switch ((value + round) % 8) {"
        for (branch = 0; branch < 8; branch++) {
            print "        case " branch ":"
            print "            value = value * " 2 * (number + branch) + 1 " + table[value % 64];"
            print "            table[(round + " branch ") % 64] ^= value >> " 1 + branch ";"
            print "            break;"
        }
        print "        }"
        print "    }"
        print "    return value ^ step" number - 1 "(value);"
        print "}"
    }
    print "int main(void) { printf(\"%u\\n\", step" FUNCTIONS "(1)); return 0; }"
}
