// d3-hierarchy is a classic script that runs before the modules.
declare const d3: typeof import("d3-hierarchy");
