#include "heap/settings.h"

#include "heap/sampler.h"
#include "heap/size_class.h"
#include "heap/waiting.h"
#include "options/record.h"
#include "os/random.h"
#include "os/tags.h"

// At this rate or a higher one, a change reaches every thread's very next malloc.
enum { PROMPT_SAMPLE_RATE = 64 };

struct settings settings;

void settings_start(const struct options *options) {
    settings.canary_key[0] = random_secret();
    settings.canary_key[1] = random_secret() | 1;
    // Every byte is 1xxxxxx0: never zero, ASCII, 0xFF or poison, which overflows write most.
    settings.canary_set_bits = 0x8080808080808080U;
    settings.canary_kept_bits = 0xFEFEFEFEFEFEFEFEU;
    settings.layout_key = options->value[OPTION_RANDOM] == RANDOM_OFF ? 0 : random_secret();
    settings_apply(&settings, options);
}

void settings_apply(struct settings *own, const struct options *options) {
    const size_t *value = options->value;
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        POKE(own->options.value[option], value[option]);
    }
    own->options.named = options->named;
    own->options.has_checked_code = options->has_checked_code;
    bool is_shadowed = options->has_checked_code;

    bool samples_often = value[OPTION_SAMPLE] != 0 && value[OPTION_SAMPLE] <= PROMPT_SAMPLE_RATE;
    enum record_kind record = record_kind(value[OPTION_RECORD]);
    bool is_diverted = !value[OPTION_ENABLED] || tags_are_on();
    POKE(own->is_opted_out, !value[OPTION_ENABLED]);
    POKE(own->has_detour, is_diverted || record >= RECORD_CALLS);
    bool unwatched = record != RECORD_CALLS && !samples_often && !is_diverted;
    bool untraced = unwatched && !traces_all(value[OPTION_TRACE]);
    bool as_they_come = !(value[OPTION_ZERO] & ZERO_ALLOC) && value[OPTION_RANDOM] != RANDOM_ORDER;
    bool plain = untraced && as_they_come && !is_shadowed;
    size_t limit = value[OPTION_TRACE] == TRACE_SAMPLED ? SMALLEST_SEEN_SIZE : SMALL_LIMIT;
    POKE(own->canary_size_limit, plain && value[OPTION_CANARY] ? limit : 0);
    POKE(own->bare_size_limit, plain && !value[OPTION_CANARY] ? limit : 0);

    bool zero = value[OPTION_ZERO] & ZERO_FREE;
    size_t wanted = zero ? POISON_ALL : value[OPTION_POISON];
    POKE(own->wipe_bytes, round_up(min_size(wanted, PTRDIFF_MAX), CACHE_LINE));
    POKE(own->wipe_byte, zero ? 0 : POISON_BYTE);
    POKE(own->canary_mark, value[OPTION_CANARY] ? MARK_CANARY : 0);
    POKE(own->quarantine, value[OPTION_QUARANTINE] != 0);
    bool sweeps = value[OPTION_QUARANTINE] == QUARANTINE_SWEEP;
    POKE(own->sweeps, sweeps);
    if (sweeps) {
        POKE(waiting.has_begun, true);
    }

    bool careful = value[OPTION_PRESET] == PRESET_STRICT || value[OPTION_PRESET] == PRESET_DEBUG;
    bool strict = careful && sweeps && untraced && value[OPTION_CANARY] && wanted == POISON_ALL &&
                  value[OPTION_ZERO] == ZERO_ALLOC && value[OPTION_RANDOM] == RANDOM_ORDER;
    POKE(own->strict_size_limit, strict && !is_shadowed ? limit : 0);
    bool traced = unwatched && as_they_come && value[OPTION_TRACE] == TRACE_ALLOC &&
                  value[OPTION_CANARY] && !careful && !sweeps;
    POKE(own->traced_size_limit, traced && !is_shadowed ? limit : 0);
    bool standard = value[OPTION_CANARY] && value[OPTION_QUARANTINE] && wanted == STANDARD_POISON;
    bool is_usual = standard && sweeps && untraced && as_they_come && !careful;
    POKE(own->shadowed_size_limit, is_shadowed && is_usual ? limit : 0);
    bool bare = !value[OPTION_CANARY] && !value[OPTION_QUARANTINE] && wanted == 0;
    enum free_style quick_style = standard ? FREE_STANDARD : bare ? FREE_BARE : FREE_CUSTOM;
    quick_style = record == RECORD_CALLS ? FREE_CUSTOM : quick_style;
    POKE(own->free_style, careful                                ? FREE_CAREFUL
                          : sweeps || is_shadowed || is_diverted ? FREE_IN_FULL
                                                                 : quick_style);
}

size_t random_place(const struct settings *own, uint64_t *state, size_t bound) {
    return option_of(own, OPTION_RANDOM) == RANDOM_OFF ? 0 : random_below(state, bound);
}
