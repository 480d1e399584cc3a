// A row of a Gaussian variable's table, as text.

import { measurement } from "../format.js";

export function meanAndSpread({ means, covariances }, name, column) {
  const spread = covariances ? ` ± ${measurement(Math.sqrt(covariances[column][column]))}` : "";
  return measurement(means[name]) + spread;
}
