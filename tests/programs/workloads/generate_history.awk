# Prints a history for git fast-import: two branches that edit different files.

function random(limit) {
    seed = seed * 48271 % 2147483647
    return seed % limit
}

function commit(branch, number, file_count, parity,    edit, file, line) {
    print "commit refs/heads/" branch
    print "committer Test <test@example.org> " 1700000000 + number " +0000"
    print "data <<END\nChange " number "\nEND"
    if (branch == "side" && !forked++) {
        print "from refs/heads/main"
    }
    for (edit = 0; edit < file_count; edit++) {
        file = 2 * random(FILES / 2) + parity
        changed[file, random(LINES)] = random(1000000)
        print "M 100644 inline folder" file % 10 "/file" file ".txt\ndata <<END"
        for (line = 0; line < LINES; line++) {
            print "line " line " of file " file " has value " \
                ((file, line) in changed ? changed[file, line] : file * line)
        }
        print "END"
    }
}

BEGIN {
    seed = 1
    FILES = 100
    LINES = 150
    commit("main", 0, FILES, 0)
    for (number = 1; number <= 800; number++) {
        commit(number % 4 == 0 ? "side" : "main", number, 4, number % 4 == 0 ? 0 : 1)
    }
}
