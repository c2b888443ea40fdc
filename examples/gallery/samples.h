// Images to show when the user has none: of each ten, seven photographs as JPEG, two drawings as
// PNG and one animation as GIF.
#pragma once

#include "image.h"

// The same for the same number. It has yet to be identified.
struct image sample_image(size_t number);
