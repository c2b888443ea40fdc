# shellcheck shell=sh source-path=SCRIPTDIR
# Encodes generated video and sound with several codecs, and decodes them again.
# shellcheck source=common.sh
. "$WORKLOADS/common.sh"
require ffmpeg ffmpeg

for codecs in libx264:aac libvpx-vp9:libopus mpeg4:libmp3lame ffv1:flac; do
    ffmpeg -v error -y -f lavfi -i testsrc2=size=640x360:duration=4 -f lavfi -i sine=duration=4 \
        -vf 'scale=480:270,unsharp' -c:v "${codecs%:*}" -c:a "${codecs#*:}" -threads 2 clip.mkv
    echo "$codecs $(ffmpeg -v error -i clip.mkv -f md5 -)"
done
