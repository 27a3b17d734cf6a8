// Where the sun and the moon are, at a time in days from 1970. The orbits are those of Duffett-Smith's "Practical Astronomy with
// your Calculator". ICU uses them too, so a few months start a day away from the published calendars, as they do in Node.
"use strict";

const { atan, cos, PI, sin, sqrt, tan } = Math;
const DEGREE = PI / 180;
/** The orbits' elements are for the start of 31 December 1989. */
const ORBIT_EPOCH = 7304;
const TROPICAL_YEAR = 365.242191;
const [SUN_LONGITUDE, SUN_PERIGEE, SUN_ECCENTRICITY] = [279.403303 * DEGREE, 282.768422 * DEGREE, 0.016713];
const [MOON_LONGITUDE, MOON_PERIGEE, MOON_NODE, MOON_INCLINATION] = [318.351648, 36.34041, 318.510107, 5.145366].map((degrees) => degrees * DEGREE);

/** Solves Kepler's equation. @param {number} mean */
function trueAnomaly(mean) {
  let eccentric = mean;
  for (let round = 0; round < 3; round++) eccentric -= (eccentric - SUN_ECCENTRICITY * sin(eccentric) - mean) / (1 - SUN_ECCENTRICITY * cos(eccentric));
  return 2 * atan(tan(eccentric / 2) * sqrt((1 + SUN_ECCENTRICITY) / (1 - SUN_ECCENTRICITY)));
}

const sunAnomalyAt = (/** @type {number} */ days) => ((2 * PI * (days - ORBIT_EPOCH)) / TROPICAL_YEAR + SUN_LONGITUDE - SUN_PERIGEE) % (2 * PI);

/** In radians from the spring equinox, and not negative. @param {number} days */
const sunLongitude = (days) => (trueAnomaly(sunAnomalyAt(days)) + SUN_PERIGEE) % (2 * PI);

/** Whether the moon is between new and full. @param {number} days */
function isWaxing(days) {
  const elapsed = days - ORBIT_EPOCH;
  const sunAnomaly = sunAnomalyAt(days);
  const sun = sunLongitude(days);
  const mean = 13.1763966 * DEGREE * elapsed + MOON_LONGITUDE;
  const meanAnomaly = mean - 0.1114041 * DEGREE * elapsed - MOON_PERIGEE;
  const evection = 1.2739 * DEGREE * sin(2 * (mean - sun) - meanAnomaly);
  const annual = 0.1858 * DEGREE * sin(sunAnomaly);
  const anomaly = meanAnomaly + evection - annual - 0.37 * DEGREE * sin(sunAnomaly);
  const corrected = mean + evection - annual + 6.2886 * DEGREE * sin(anomaly) + 0.214 * DEGREE * sin(2 * anomaly);
  const inOrbit = corrected + 0.6583 * DEGREE * sin(2 * (corrected - sun));
  const node = MOON_NODE - 0.0529539 * DEGREE * elapsed - 0.16 * DEGREE * sin(sunAnomaly);
  const moon = Math.atan2(sin(inOrbit - node) * cos(MOON_INCLINATION), cos(inOrbit - node)) + node;
  return sin(moon - sun) >= 0;
}

module.exports = { isWaxing, sunLongitude };
