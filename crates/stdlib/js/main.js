// Adds the standard library's globals. Each is loaded on first use.

require("cellkeep:globals").defineGlobals({ global: globalThis });

require("./globals/basics.js");
require("./globals/codecs.js");
require("./globals/host.js");
require("./globals/modules.js");
require("./globals/system.js");
require("./globals/web.js");
