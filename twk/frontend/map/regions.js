// The region codes of twk/steps/regions.py.

export const CORE = 0;
export const EDGE = 1;
export const OUTLIER = 2;
export const REGION_NAMES = ["core", "edge", "outlier"];
