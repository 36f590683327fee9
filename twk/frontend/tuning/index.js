// The tuner's public interface.

export { Tuner } from "./tuner.js";
