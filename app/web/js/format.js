// Numbers and times as text.

const formatter = (options) => new Intl.NumberFormat("en", options).format;
const withMinus = (format) => (value) => (value == null ? "–" : format(value).replace("-", "−"));
const decimals = (digits) =>
  withMinus(formatter({ minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" }));

export const count = formatter({ maximumFractionDigits: 1 });
export const score = decimals(2);
export const probability = decimals(3);
export const percent = formatter({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const tick = withMinus(formatter({ maximumSignificantDigits: 12 }));
export const measurement = withMinus(
  formatter({ maximumSignificantDigits: 4, maximumFractionDigits: 2, roundingPriority: "morePrecision" }),
);

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const nameOf = (job) => job.name?.trim() || `Fit ${job.id.slice(0, 8)}`;

export function sentence(code) {
  return code[0].toUpperCase() + code.slice(1).replaceAll("_", " ");
}

export function duration(job) {
  if (!job.started_at) return "–";
  const seconds = Math.max(0, new Date(job.finished_at ?? Date.now()) - new Date(job.started_at)) / 1000;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${count(seconds)} s`;
  return seconds < 7200 ? `${count(seconds / 60)} min` : `${count(seconds / 3600)} h`;
}
