# shellcheck shell=sh source-path=SCRIPTDIR
# Hugo is written in Go, and calls libsass and libwebp through cgo.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require hugo hugo
require ffmpeg ffmpeg

mkdir -p assets content layouts/_default
echo 'disableKinds = ["taxonomy", "term", "sitemap", "RSS"]' >config.toml
ffmpeg -v error -f lavfi -i testsrc2=size=800x600 -frames:v 1 assets/picture.png
for number in $(seq 100); do
    printf -- '---\nweight: %s\n---\n# Page %s\n' "$number" "$number" >"content/$number.md"
    echo "@for \$i from 1 through 200 { .a#{\$i} { width: \$i * ${number}px; } }" >"assets/$number.scss"
done
echo '{{ len .Site.RegularPages }}' >layouts/index.html
cat >layouts/_default/single.html <<'END'
{{ .Content }} {{ (resources.Get (printf "%d.scss" .Weight) | toCSS).Content }}
{{ ((resources.Get "picture.png").Resize (printf "%dx webp" (add 100 .Weight))).RelPermalink }}
END
hugo --quiet
echo "$(find public -name '*.webp' | wc -l) pictures"
find public -type f | sort | xargs cat | cksum
