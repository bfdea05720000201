"""Send no keep-alives."""

import math

from toolmend.mend import driver

driver.KEEP_ALIVE_SECONDS = math.inf
