# Prints Redis commands that grow, convert and delete values of every kind.

function random(limit) {
    seed = seed * 48271 % 2147483647
    return seed % limit
}

BEGIN {
    seed = 1
    ORS = "\r\n"
    for (filler = "x"; length(filler) < 2000; filler = filler filler) {
    }
    for (step = 1; step <= 20000; step++) {
        value = step substr(filler, 1, random(step % 50 == 0 ? 2000 : 60))
        key = random(300)
        print "SET string:" step " " value
        print "APPEND log:" key " " value
        print "RPUSH list:" key % 40 " " value
        print "HSET hash:" key " field" step % 1000 " " value
        print "SADD set:" key % 20 " " (key % 2 ? step : value)
        print "ZADD ranking:" key % 100 " " step % 977 " " value
        print "XADD stream:" key % 10 " " step "-0 entry " value
        if (step % 3 == 0) {
            print "DEL string:" random(step)
            print "LPOP list:" key % 40
        }
        if (step % 4000 == 0) {
            print "UNLINK ranking:" key % 100 " set:" key % 20
        }
    }
}
