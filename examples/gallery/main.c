// An image gallery without a display, which measures what discardable blocks save.
#include "samples.h"
#include "summary.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_IMAGES = 10000, EXIT_USAGE = 2 };

static const char USAGE[] =
    "usage: gallery [OPTION]... [FILE]...\n"
    "Scrolls through JPEG, PNG and GIF files, and compares that with keeping all decoded.\n"
    "\n"
    "  --samples N   without files, make this many images (200)\n"
    "  --view N      how many are in view (20)\n"
    "  --checksums   also list each image: CRC-32 of its pixels, width x height x frames,\n"
    "                bytes when decoded, and name\n";

struct choices {
    size_t samples;
    size_t in_view;
    bool lists_checksums;
};

static size_t parse_count(const char *option, const char *text) {
    char *end = NULL;
    long count = strtol(text, &end, 10);
    if (*end != '\0' || count < 1 || count > MOST_IMAGES) {
        errx(EXIT_USAGE, "%s takes a number from 1 to %d, not '%s'", option, MOST_IMAGES, text);
    }
    return count;
}

static struct choices parse_options(int count, char **arguments) {
    static const struct option options[] = {{"samples", required_argument, NULL, 's'},
                                            {"view", required_argument, NULL, 'v'},
                                            {"checksums", no_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct choices choices = {.samples = 200, .in_view = 20};
    for (int letter = 0; (letter = getopt_long(count, arguments, "h", options, NULL)) != -1;) {
        switch (letter) {
        case 's':
            choices.samples = parse_count("--samples", optarg);
            break;
        case 'v':
            choices.in_view = parse_count("--view", optarg);
            break;
        case 'c':
            choices.lists_checksums = true;
            break;
        default:
            fputs(USAGE, letter == 'h' ? stdout : stderr);
            exit(letter == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
    return choices;
}

int main(int argument_count, char **arguments) {
    struct choices choices = parse_options(argument_count, arguments);
    size_t file_count = argument_count - optind;
    size_t count = file_count != 0 ? file_count : choices.samples;
    struct image *images = allocate(count, sizeof *images);
    for (size_t index = 0; index < count; index++) {
        images[index] =
            file_count != 0 ? image_read(arguments[optind + index]) : sample_image(index);
        image_identify(&images[index]);
    }

    struct findings findings = {.images = images, .count = count};
    findings.in_view = choices.in_view < count ? choices.in_view : count;
    findings.keeping_all = try_keeping_all(images, count);
    findings.gallery = try_gallery(images, count, findings.in_view);
    bool are_same = print_summary(&findings);
    if (choices.lists_checksums) {
        print_checksums(&findings);
    }
    for (size_t index = 0; index < count; index++) {
        free(images[index].name);
        free(images[index].bytes);
    }
    free(images);
    return are_same ? EXIT_SUCCESS : EXIT_FAILURE;
}
