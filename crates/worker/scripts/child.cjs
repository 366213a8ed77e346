// Loads an entry as a child: not as the main module, and with itself as `process.argv[1]`.
"use strict";

process.argv.splice(1, 1);
require(process.argv[1]);
