# shellcheck shell=sh source-path=SCRIPTDIR
# A PostgreSQL cluster of our own under pgbench, then a crash and its recovery.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
for folder in /usr/lib/postgresql/*/bin; do
    PATH=$folder:$PATH
done
require pgbench postgresql

export PGDATA="$PWD/data" PGHOST="$PWD" PGDATABASE=postgres
initdb --no-sync --auth=trust >/dev/null
trap 'pg_ctl stop --silent --mode=immediate' EXIT
pg_ctl start --silent --log=server.log --options="-c listen_addresses= -k $PWD -c fsync=off"

pgbench --initialize --scale=5 --quiet 2>pgbench.log
pgbench --client=8 --jobs=2 --transactions=4000 --random-seed=1 2>>pgbench.log | grep 'actually processed'
pg_ctl restart --silent --mode=immediate --log=server.log
psql --no-align --tuples-only --quiet <<'END'
select count(*), sum(delta) = (select sum(abalance) from pgbench_accounts) from pgbench_history;
set jit_above_cost = 0;
set parallel_setup_cost = 0;
select md5(string_agg(to_json(a)::text, '' order by aid)) from (select aid, bid from pgbench_accounts) a;
END
if grep 'moat:' server.log pgbench.log >&2; then
    fail "there is a report in the logs"
fi
