#include "trial.h"

#include "gallery.h"

#include <err.h>
#include <malloc.h>
#include <moat/cache.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

// A fast scroll: a row of five images, and then a pause.
enum { ROW_LENGTH = 5, PAUSE_MS = 20 };

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static size_t memory_figure(const char *name) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    while (status != NULL && fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, name, strlen(name)) == 0) {
            fclose(status);
            return strtoul(line + strlen(name), NULL, 10) * 1024;
        }
    }
    errx(EXIT_FAILURE, "cannot read %s from /proc/self/status", name);
}

// Stands for a display.
struct screen {
    uint32_t checksum;
    double first_frame_at;
};

static void show_frame(const struct image *image, const struct pixel *pixels, void *context) {
    struct screen *screen = context;
    if (screen->first_frame_at == 0) {
        screen->first_frame_at = seconds_now();
    }
    screen->checksum = crc32_z(screen->checksum, (const Bytef *)pixels, image_frame_bytes(image));
}

static void store_frame(const struct image *image, const struct pixel *pixels, void *next) {
    *(char **)next = mempcpy(*(char **)next, pixels, image_frame_bytes(image));
}

static char *decode_to_pixels(const struct image *image) {
    char *decoded = allocate(image->decoded_size, 1);
    image->format->decode(image, decoded);
    if (image->format->play == still_play) {
        return decoded;
    }
    char *pixels = allocate(image->frame_count, image_frame_bytes(image));
    char *next = pixels;
    image->format->play(image, decoded, store_frame, (void *)&next);
    free(decoded);
    return pixels;
}

static void keep_all(struct trial *trial, struct image *images, size_t count) {
    char **pixels = (char **)allocate(count, sizeof *pixels);
    for (size_t index = 0; index < count; index++) {
        pixels[index] = decode_to_pixels(&images[index]);
        free(images[index].bytes);
    }
    malloc_trim(0);
    trial->resting_memory = memory_figure("VmRSS:");
    for (size_t index = 0; index < count; index++) {
        size_t bytes = images[index].frame_count * image_frame_bytes(&images[index]);
        trial->showings[index].checksum = crc32_z(0, (const Bytef *)pixels[index], bytes);
        free(pixels[index]);
    }
    free((void *)pixels);
}

// These two are the event loop. A real one would also give poll its descriptors.

static void wait_for_next_scroll(void) {
    double until = seconds_now() + PAUSE_MS / 1e3;
    for (int left = PAUSE_MS; left > 0; left = (int)((until - seconds_now()) * 1e3)) {
        int due = moat_expiry_tick();
        poll(NULL, 0, due >= 0 && due < left ? due : left);
    }
}

static void rest(void) {
    for (int due = 0; (due = moat_expiry_tick()) >= 0;) {
        poll(NULL, 0, due);
    }
}

static struct screen show(const struct gallery *gallery, size_t index) {
    struct screen screen = {0};
    gallery_play(gallery, index, show_frame, &screen);
    return screen;
}

static void scroll(struct trial *trial, struct gallery *gallery, size_t count, size_t in_view) {
    size_t step = in_view < ROW_LENGTH ? in_view : ROW_LENGTH;
    for (size_t shown = 0, end = in_view; shown < count; end += step) {
        end = end < count ? end : count;
        gallery_set_view(gallery, end - in_view, end);
        for (; shown < end; shown++) {
            trial->showings[shown].checksum = show(gallery, shown).checksum;
        }
        wait_for_next_scroll();
    }
}

static void show_again(struct showing *showing, struct gallery *gallery, size_t index) {
    moat_expiry_tick();
    double start = seconds_now();
    if (gallery_set_view(gallery, index, index + 1) != 1) {
        errx(EXIT_FAILURE, "an image that was long out of view had not been dropped");
    }
    struct screen screen = show(gallery, index);
    showing->checksum_again = screen.checksum;
    showing->seconds_again = screen.first_frame_at - start;
}

static void browse(struct trial *trial, const struct image *images, size_t count, size_t in_view) {
    struct gallery *gallery = gallery_open(images, count);
    scroll(trial, gallery, count, in_view);
    rest();
    trial->resting_memory = memory_figure("VmRSS:");
    trial->peak_memory = memory_figure("VmHWM:");
    gallery_set_view(gallery, 0, 0);
    rest();
    for (size_t index = 0; index < count; index++) {
        show_again(&trial->showings[index], gallery, index);
    }
    gallery_close(gallery);
}

// Returns twice: in a child, which fills the trial in and exits, and then in the parent.
static struct trial *fork_trial(size_t count, bool *is_child) {
    struct trial *trial = mmap(NULL, sizeof *trial + count * sizeof(struct showing),
                               PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    malloc_trim(0);
    fflush(stdout);
    pid_t child = trial != MAP_FAILED ? fork() : -1;
    int status = 0;
    if (child < 0 || (child != 0 && waitpid(child, &status, 0) != child)) {
        err(EXIT_FAILURE, "cannot run a trial");
    }
    if (WIFSIGNALED(status)) {
        errx(EXIT_FAILURE, "a trial ended early: %s", strsignal(WTERMSIG(status)));
    }
    if (status != 0) {
        exit(EXIT_FAILURE); // the child has said why
    }
    *is_child = child == 0;
    return trial;
}

const struct trial *try_keeping_all(struct image *images, size_t count) {
    bool is_child = false;
    struct trial *trial = fork_trial(count, &is_child);
    if (is_child) {
        keep_all(trial, images, count);
        trial->peak_memory = memory_figure("VmHWM:");
        _exit(EXIT_SUCCESS);
    }
    return trial;
}

const struct trial *try_gallery(struct image *images, size_t count, size_t in_view) {
    bool is_child = false;
    struct trial *trial = fork_trial(count, &is_child);
    if (is_child) {
        browse(trial, images, count, in_view);
        _exit(EXIT_SUCCESS);
    }
    return trial;
}
