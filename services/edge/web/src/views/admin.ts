// The views that most visits never need. They are loaded on demand, so nothing else may import them.

export { Devices } from "./Devices";
export { Jobs } from "./Jobs";
export { Journal } from "./Journal";
export { Overview } from "./Overview";
export { People } from "./People";
export { Rules } from "./Rules";
