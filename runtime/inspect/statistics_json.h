// The statistics as moat ctl receives them. It adds the sums and the shares.
#pragma once

// With no lock held. 0 or an errno value; changes errno.
int statistics_write(int descriptor);
