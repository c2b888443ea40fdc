#include "stack/symbols.h"

void symbols_visit(struct frame frame, source_visitor *visit, void *context) {
    (void)frame;
    visit(&(struct source){0}, context);
}

void symbols_release(void) {
}
