# shellcheck shell=sh source-path=SCRIPTDIR
# git imports a history, repacks it on threads, and clones, merges and searches it.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require git git

export GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=Test GIT_AUTHOR_EMAIL=test@example.org GIT_AUTHOR_DATE='1700000000 +0000'
export GIT_COMMITTER_NAME=Test GIT_COMMITTER_EMAIL=test@example.org
export GIT_COMMITTER_DATE="$GIT_AUTHOR_DATE"

git init --quiet --bare --initial-branch=main origin.git
awk -f "$WORKLOADS/generate_history.awk" | git -C origin.git fast-import --quiet
git -C origin.git repack -adfq --threads=4 --window=20
git -c pack.threads=4 clone --quiet --no-local origin.git clone
cd clone || exit
git fsck --strict --no-progress
git merge --quiet --no-edit origin/side
git rev-parse HEAD
git rev-list --objects HEAD | wc -l
git log --patch --stat --find-renames | sha256sum
git blame folder1/file1.txt | sha256sum
git grep --threads=4 --count 'value [0-9]*77' HEAD HEAD~100 | sha256sum
git archive --format=tar HEAD | sha256sum
